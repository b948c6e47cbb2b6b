// The command line. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>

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

constexpr const char* explain_examples = R"(Examples:
  warpmem explain app.cu -- input.txt
  warpmem explain ./bench --only gemm --launches 1 --html report.html
  warpmem explain app.cu --json report.json --fail-on warning
  warpmem explain scale.cu --kernel scale --grid 32 --block 128 --arg ramp:4096 --arg 2.5

An --arg is a number, null, or a buffer: zeros:COUNT, ramp:COUNT[:STEP], random:COUNT:LOW:HIGH or
file:PATH. To silence a rule on one line, add the comment // warpmem: allow(RULE)

Exit status: as for run, or 120 if there is a finding at the --fail-on level.)";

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

void add_program_options(CLI::App& command, program_options& options) {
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

const CLI::Validator filled([](const std::string& text) { return text.empty() ? "it is empty" : ""; }, "");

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

void add_explain_options(CLI::App& command, explain_options& options) {
  const auto positive = CLI::Range(std::int64_t{1}, INT64_MAX).description("");
  command.option_defaults()->group("Report");
  command.add_option("--json", options.json, "Also write the report as JSON")->type_name("FILE")->check(filled);
  command.add_option("--html", options.html, "Also write the report as one page")->type_name("FILE")->check(filled);
  command.add_option("--fail-on", options.fail_on, "Exit with status 120 on a finding this severe")
      ->type_name("warning|note")
      ->check(CLI::IsMember({"warning", "note"}).description(""));
  command.add_flag("--ptx", options.show_ptx, "Show the PTX memory instructions under each line");

  command.option_defaults()->group("What to record");
  profile::settings& recording = options.recording;
  command.add_option("--only", recording.only, "Only kernels whose name contains TEXT; may be repeated")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  command.add_option("--launches", recording.launches, "Only each kernel's first N launches")
      ->type_name("N")
      ->check(positive);
  command
      .add_option("--sample-blocks", recording.sample_blocks, "Run only N blocks of a launch, which changes results")
      ->type_name("N")
      ->check(positive);

  command.option_defaults()->group("A kernel with no main()");
  lone::launch_options& lone = options.lone;
  CLI::Option* kernel = command.add_option("--kernel", lone.name, "Launch this kernel once")->type_name("NAME");
  kernel->check(filled)->excludes("--only");
  command.add_option("--grid", lone.grid, "Its blocks")->type_name("X[,Y[,Z]]")->needs(kernel);
  command.add_option("--block", lone.block, "Its threads in a block")->type_name("X[,Y[,Z]]")->needs(kernel);
  command.add_option("--shared", lone.shared_bytes, "Its dynamic shared memory")->type_name("BYTES")->needs(kernel);
  command.add_option("--arg", lone.arguments, "Its arguments, in order; may be repeated")
      ->type_name("SPEC")
      ->needs(kernel);
}

int dispatch(const std::vector<std::string>& words) {
  CLI::App app("Runs CUDA programs with no GPU, and says which lines are wrong or waste memory traffic.", "warpmem");
  app.set_version_flag("--version", "warpmem " WARPMEM_VERSION);
  app.require_subcommand(1);

  program_options options;
  CLI::App& run_command = *app.add_subcommand("run", "Run a CUDA program with no GPU, checking every access");
  add_program_options(run_command, options);
  run_command.footer(std::string(shared_notes) + run_examples);

  check_options checking;
  CLI::App& check_command =
      *app.add_subcommand("check", "Run it, and also find races, uninitialised reads and work out of stream order");
  add_program_options(check_command, options);
  add_check_options(check_command, checking);
  check_command.footer(std::string(shared_notes) + check_examples);

  explain_options explaining;
  CLI::App& explain_command = *app.add_subcommand("explain", "Run it, then report each source line's memory traffic");
  add_program_options(explain_command, options);
  add_explain_options(explain_command, explaining);
  explain_command.footer(std::string(shared_notes) + explain_examples);

  std::string rule_name;
  CLI::App& rules_command = *app.add_subcommand("rules", "List the rules of explain, or describe one");
  rules_command.add_option("name", rule_name, "A rule's name")->type_name("NAME");

  std::vector<std::string> rest = split_command_line(words, options);
  std::ranges::reverse(rest);
  try {
    app.parse(rest);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw support::failure(std::string(error.what()) + "\nRun with --help for the usage.");
  }

  if (check_command) return check(options, checking);
  if (explain_command) return explain(options, explaining);
  if (rules_command) return describe_rules(rule_name);
  return run(options);
}

}  // namespace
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
