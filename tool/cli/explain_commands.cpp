// The command lines of `explain`, `compare` and `rules`.
#include <fmt/ranges.h>

#include "cli/command_line.hpp"

namespace warpmem::cli {
namespace {

constexpr const char* explain_examples = R"(Examples:
  warpmem explain app.cu -- input.txt
  warpmem explain ./bench --only gemm --stop-after 1 --sample-blocks 16 --html report.html
  warpmem explain app.cu --json report.json --fail-on warning
  warpmem explain scale.cu --kernel scale --grid 32 --block 128 --arg ramp:4096 --arg 2.5

An --arg is a number, null, or a buffer: zeros:COUNT, ramp:COUNT[:STEP], random:COUNT:LOW:HIGH or
file:PATH. To silence a rule on one line, add the comment // warpmem: allow(RULE)

Exit status: as for run, or 120 if there is a finding at the --fail-on level. A program that
--stop-after ends counts as 0, and one that --keep-going lets read out of bounds as 121.)";

void add_explain_options(CLI::App& command, explain_options& options) {
  const auto positive = CLI::Range(std::int64_t{1}, INT64_MAX).description("");
  command.option_defaults()->group("Report");
  command.add_option("--json", options.json, "Also write the report as JSON")->type_name("FILE")->check(filled);
  command.add_option("--html", options.html, "Also write the report as one page")->type_name("FILE")->check(filled);
  command.add_option("--sarif", options.sarif, "Also write the findings as SARIF")->type_name("FILE")->check(filled);
  command.add_option("--fail-on", options.fail_on, "Exit with status 120 on a finding this severe")
      ->type_name("warning|note")
      ->check(CLI::IsMember({"warning", "note"}).description(""));
  command.add_flag("--verbose", options.is_verbose, "Also show the notes, and each line's traffic");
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

  command.add_option("--stop-after", recording.stop_after, "End the program when N launches have been recorded")
      ->type_name("N")
      ->check(positive);
  command.add_flag("--keep-going", recording.keeps_going, "Report a read out of bounds, read zeros, and go on");

  command.option_defaults()->group("Prediction");
  std::vector<std::string> cards;
  for (const model::card& each : model::cards()) cards.emplace_back(each.name);
  command
      .add_option("--gpu", recording.card, fmt::format("The card to predict for (default: {})", model::default_card))
      ->type_name(fmt::format("{}", fmt::join(cards, "|")))
      ->transform(CLI::IsMember(cards, CLI::ignore_case).description(""))
      ->each([&](const std::string&) { recording.names_card = true; });
  command.add_flag("--cold", recording.is_cold, "Empty the caches before each launch, as Nsight Compute does");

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
      explain_(
          app.add_subcommand("explain", "Run it, then say how long each kernel would take, why, and what to mend")),
      compare_(app.add_subcommand("compare", "Say what changed for each kernel between two reports of explain --json")),
      rules_(app.add_subcommand("rules", "List the rules of explain, or describe one")) {
  add_program_options(*explain_, program, explain_examples);
  add_explain_options(*explain_, explaining_);
  compare_->add_option("old", comparing_.before, "The earlier report")->required()->type_name("OLD.json");
  compare_->add_option("new", comparing_.after, "The later report")->required()->type_name("NEW.json");
  compare_->add_option("--fail-over", comparing_.fail_over, "Exit with status 120 if a kernel's time grew by more")
      ->type_name("PERCENT")
      ->transform([](std::string text) { return text.ends_with('%') ? text.erase(text.size() - 1) : text; })
      ->check([](const std::string& text) {
        const bool is_number = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
        return is_number ? "" : "it must be a number from 0 on, such as 5 or 2.5";
      });
  compare_->footer("Where a report has no predicted times, the kernels' sectors and wavefronts are compared.");
  rules_->add_option("name", rule_name_, "A rule's name")->type_name("NAME");
}

int explain_commands::run() const {
  if (*compare_) return compare(comparing_);
  return *rules_ ? describe_rules(rule_name_) : explain(program_, explaining_);
}

}  // namespace warpmem::cli
