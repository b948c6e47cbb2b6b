// The command lines of `explain` and `rules`.
#include "cli/command_line.hpp"

namespace warpmem::cli {
namespace {

constexpr const char* explain_examples = R"(Examples:
  warpmem explain app.cu -- input.txt
  warpmem explain ./bench --only gemm --launches 1 --html report.html
  warpmem explain app.cu --json report.json --fail-on warning
  warpmem explain scale.cu --kernel scale --grid 32 --block 128 --arg ramp:4096 --arg 2.5

An --arg is a number, null, or a buffer: zeros:COUNT, ramp:COUNT[:STEP], random:COUNT:LOW:HIGH or
file:PATH. To silence a rule on one line, add the comment // warpmem: allow(RULE)

Exit status: as for run, or 120 if there is a finding at the --fail-on level.)";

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

}  // namespace

explain_commands::explain_commands(CLI::App& app, program_options& program)
    : program_(program),
      explain_(app.add_subcommand("explain", "Run it, then report each source line's memory traffic")),
      rules_(app.add_subcommand("rules", "List the rules of explain, or describe one")) {
  add_program_options(*explain_, program, explain_examples);
  add_explain_options(*explain_, explaining_);
  rules_->add_option("name", rule_name_, "A rule's name")->type_name("NAME");
}

int explain_commands::run() const { return *rules_ ? describe_rules(rule_name_) : explain(program_, explaining_); }

}  // namespace warpmem::cli
