// The command line.
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/nvcc_flags.hpp"
#include "support/printable.hpp"

namespace warpmem::cli {
namespace {

constexpr const char* shared_notes =
    R"(Any other flag is nvcc's, so a whole nvcc command line can be pasted. The program's own arguments
go after --.

)";

constexpr const char* run_examples = R"(Examples:
  warpmem run app.cu -- input.txt          compile app.cu and run it with an argument
  warpmem run a.cu b.cu -Iinclude -DN=64   several files, with nvcc's flags
  warpmem run ./app                        a program built with nvcc -cudart shared
  warpmem run make -- test                 build a project with that flag, and run its tests
  warpmem run kernels.py                   a script that uses Triton, Numba or cuda.core
  warpmem run pytest tests                 a kernel's fault fails its test, and the others run

Exit status: the program's own, or 121 if a kernel faulted, 122 if the program needs something
unsupported, and 125 for a usage, compile or internal error.)";

constexpr const char* check_examples = R"(Examples:
  warpmem check app.cu -- input.txt
  warpmem check ./app --sarif hazards.sarif --suppressions accepted.txt
  warpmem check ctest -- --test-dir build

The kinds are race, stream-order, proxy-fence, non-coherent, uninitialised and divergent-barrier.
To silence one on a line, add the comment // warpmem: allow(KIND)
A file of suppressions has lines such as race:app.cu:12 and uninitialised:my_kernel

Exit status: as for run, or 121 if there is a hazard or a fault in any process.)";

bool is_flag(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && std::isdigit(static_cast<unsigned char>(word[1])) == 0 && word[1] != '.';
}

// Null if the flag is not the command's own. nvcc has two of the same names, with other values.
const CLI::Option* own_option(const CLI::App& command, std::span<const std::string> words) {
  const std::size_t equals = words[0].find('=');
  const std::string name = words[0].substr(0, equals);
  const std::string value = equals != std::string::npos ? words[0].substr(equals + 1)
                            : words.size() > 1          ? words[1]
                                                        : "";
  const bool is_number = !value.empty() && std::isdigit(static_cast<unsigned char>(value[0])) != 0;
  const bool is_nvccs = (name == "--threads" && value == "0") || (name == "--shared" && !is_number);
  return is_nvccs ? nullptr : command.get_option_no_throw(name);
}

// Moves nvcc's flags and the program's arguments into `options`, and returns the other words. nvcc's long options
// have one dash, which CLI11 cannot express.
std::vector<std::string> split_command_line(const CLI::App& command, std::span<const std::string> words,
                                            program_options& options) {
  const auto separator = std::ranges::find(words, "--");
  nvcc_flag_reader nvcc(options);
  std::vector<std::string> rest;
  bool has_input = false, is_python = false;
  for (std::span left(words.begin(), separator); !left.empty();) {
    const std::string& word = left[0];
    std::size_t used = 1;
    if (const CLI::Option* own = is_flag(word) ? own_option(command, left) : nullptr) {
      const bool has_value_next = own->get_items_expected_min() > 0 && word.find('=') == std::string::npos;
      used = std::min<std::size_t>(has_value_next ? 2 : 1, left.size());
      rest.insert(rest.end(), left.begin(), left.begin() + used);
    } else if (is_python) {
      options.arguments.push_back(word);
    } else if (is_flag(word)) {
      used = nvcc.read(left);
      if (options.compiler_flag.empty() && !word.starts_with("-arch")) options.compiler_flag = word;
    } else if (has_input || left.size() == 1 || std::filesystem::path(word).filename() != "nvcc") {
      is_python = !std::exchange(has_input, true) && is_python_command(word);
      rest.push_back(word);
    }
    left = left.subspan(used);
  }
  if (separator != words.end()) options.arguments.insert(options.arguments.end(), separator + 1, words.end());
  const bool has_own_choice = std::ranges::any_of(rest, [](const auto& each) { return each.starts_with("--arch"); });
  if (const std::optional<target> chosen = has_own_choice ? std::nullopt : nvcc.chosen_target()) {
    rest.push_back("--arch=sm_" + chosen->suffix());
  }
  return rest;
}

target parse_architecture(const std::string& text) {
  if (const std::optional<target> found = find_target(text)) return *found;
  std::string known;
  for (const support::gpu& each : support::gpus) known += fmt::format("sm_{}, ", each.architecture);
  throw CLI::ValidationError("--arch", fmt::format("'{}' is not one of {}and sm_90a", text, known));
}

void add_check_options(CLI::App& command, check_options& options) {
  command.option_defaults()->group("Checks");
  command.add_flag("--strict", options.is_strict, "Also report what is harmless, such as stores of one value");
  command.add_option("--suppressions", options.suppressions, "Silence the reports that FILE lists; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->check(filled);
  command
      .add_option("--max-memory", options.max_mebibytes, "Stop if the checks need more (default: half of the host's)")
      ->type_name("MiB")
      ->check(CLI::Range(1, 1 << 30).description(""));
  command.add_option("--json", options.json, "Also write the reports as JSON")->type_name("FILE")->check(filled);
  command.add_option("--sarif", options.sarif, "Also write the reports as SARIF")->type_name("FILE")->check(filled);
}

int dispatch(const std::vector<std::string>& words) {
  CLI::App app("Runs CUDA programs with no GPU, and says which lines are wrong or slow.", "warpmem");
  app.set_version_flag("--version", "warpmem " WARPMEM_VERSION);
  app.require_subcommand(1);

  program_options options;
  CLI::App& run_command = *app.add_subcommand("run", "Run a CUDA program with no GPU, checking every access");
  add_program_options(run_command, options, run_examples);

  check_options checking;
  CLI::App& check_command =
      *app.add_subcommand("check", "Run it, and also find races, uninitialised reads and work out of stream order");
  add_program_options(check_command, options, check_examples);
  add_check_options(check_command, checking);

  explain_commands explaining(app, options);

  std::vector<std::string> rest = words;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (words.empty() || !command->check_name(words[0]) || command->get_option_no_throw("input") == nullptr) continue;
    rest = split_command_line(*command, std::span(words).subspan(1), options);
    rest.insert(rest.begin(), words[0]);
  }
  std::ranges::reverse(rest);
  try {
    app.parse(rest);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw support::failure(std::string(error.what()) + "\nRun with --help for the usage.");
  }

  if (check_command) return check(options, checking);
  return run_command ? run(options) : explaining.run();
}

}  // namespace

void add_program_options(CLI::App& command, program_options& options, const char* examples) {
  command.footer(std::string(shared_notes) + examples);
  command.add_option("input", options.inputs, "Source files, a Python script, or a program")
      ->required()
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "--arch",
          [&](const std::string& text) {
            const target chosen = parse_architecture(text);
            options.gpu = chosen.gpu;
            options.is_specific = chosen.is_specific;
          },
          "The GPU to emulate, and to compile for (default: sm_90; sm_90a for wgmma)")
      ->type_name("sm_NN");
  command.add_option("--max-instructions", options.max_instructions, "Stop a launch after N warp instructions")
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{1}, INT64_MAX).description(""));
  command.add_option("--threads", options.threads, "Host threads to run blocks on (default: one a core)")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
}

}  // namespace warpmem::cli

int main(int argc, char** argv) {
  using namespace warpmem;
  // A closed pipe must not cost the report files. Children inherit an ignored signal, but not a handler.
  if (std::signal(SIGPIPE, [](int) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
  try {
    return cli::dispatch({argv + 1, argv + argc});
  } catch (const support::interrupted& interrupt) {
    std::signal(interrupt.signal, SIG_DFL);
    std::raise(interrupt.signal);
    return 128 + interrupt.signal;
  } catch (const support::failure& error) {
    support::print_message(error.what());
    return error.status();
  } catch (const std::bad_alloc&) {
    std::fputs("warpmem: the host is out of memory\n", stderr);
    return support::exit_status::error;
  } catch (const std::exception& error) {
    support::print_message(error.what());
    return support::exit_status::error;
  }
}
