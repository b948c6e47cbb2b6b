// The command line.
#include <algorithm>
#include <csignal>

#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "support/printable.hpp"

namespace warpmem::cli {
namespace {

constexpr const char* shared_notes =
    R"(Also passed to nvcc: -std=, -G, -rdc=true, -fmad=, -ftz=, -prec-div=, -prec-sqrt=, -use_fast_math,
--expt-relaxed-constexpr and -Xcompiler. The program's own arguments go after --.

)";

constexpr const char* run_examples = R"(Examples:
  warpmem run app.cu -- input.txt          compile app.cu and run it with an argument
  warpmem run a.cu b.cu -Iinclude -DN=64   several files, with nvcc's flags
  warpmem run ./app                        a program built with nvcc -cudart shared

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

// nvcc's long options have one dash, which CLI11 cannot express, so they are taken out before it looks.
bool is_plain_nvcc_flag(std::string_view word) {
  if (word.starts_with("--")) word.remove_prefix(1);
  constexpr std::string_view whole[] = {
      "-G", "-g", "-lineinfo", "-use_fast_math", "-extended-lambda", "-expt-extended-lambda", "-expt-relaxed-constexpr",
      "-w"};
  constexpr std::string_view prefixes[] = {
      "-std=", "-fmad=", "-ftz=", "-prec-div=", "-prec-sqrt=", "-rdc=", "-Xcompiler="};
  return std::ranges::find(whole, word) != std::end(whole) ||
         std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

// Moves nvcc's flags and the program's arguments into `options`, and returns the other words.
std::vector<std::string> split_command_line(std::vector<std::string> words, program_options& options) {
  const auto separator = std::ranges::find(words, "--");
  if (separator != words.end()) options.arguments.assign(separator + 1, words.end());
  words.erase(separator, words.end());
  std::vector<std::string> rest;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    if ((word == "-std" || word == "--std" || word == "-Xcompiler") && i + 1 < words.size()) word += "=" + words[++i];
    if (is_plain_nvcc_flag(word)) {
      options.nvcc_flags.push_back(word);
    } else {
      rest.push_back(word == "-arch" || word.starts_with("-arch=") ? "-" + word : word);
    }
  }
  return rest;
}

const support::gpu* parse_architecture(const std::string& text) {
  std::string known;
  for (const support::gpu& each : support::gpus) {
    const std::string name = "sm_" + std::to_string(each.architecture);
    if (text == name) return &each;
    known += (known.empty() ? "" : &each == &support::gpus.back() ? " and " : ", ") + name;
  }
  throw CLI::ValidationError("--arch", "'" + text + "' is not one of " + known);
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
  CLI::App app("Runs CUDA programs with no GPU, and says which lines are wrong or waste memory traffic.", "warpmem");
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

  std::vector<std::string> rest = split_command_line(words, options);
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
  command.add_option("input", options.inputs, "Source files, or one program built with -cudart shared")
      ->required()
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "--arch", [&](const std::string& text) { options.gpu = parse_architecture(text); },
          "The GPU to emulate, and to compile for (default: sm_90)")
      ->type_name("sm_NN");
  command.add_option("--max-instructions", options.max_instructions, "Stop a launch after N warp instructions")
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{1}, INT64_MAX).description(""));
  command.add_option("--threads", options.threads, "Host threads to run blocks on (default: one a core)")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));

  const std::string group = "Passed to nvcc";
  const auto pass_on = [&](const std::string& flag, const char* value, const char* description) {
    const auto add = [&options, flag](const std::vector<std::string>& values) {
      for (const std::string& each : values) options.nvcc_flags.push_back(flag + each);
    };
    command.add_option_function<std::vector<std::string>>(flag, add, description)
        ->type_name(value)
        ->allow_extra_args(false)
        ->group(group);
  };
  pass_on("-I", "DIR", "Add an include folder");
  pass_on("-D", "NAME[=VALUE]", "Define a macro");
  pass_on("-U", "NAME", "Undefine a macro");
  pass_on("-O", "LEVEL", "Optimise the host code");
  pass_on("-L", "DIR", "Add a library folder");
  pass_on("-l", "NAME", "Link a library");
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
