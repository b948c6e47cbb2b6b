#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "support/command.hpp"

namespace warpmem::test {
namespace {

using nlohmann::json;
using testing::AllOf, testing::HasSubstr, testing::Not;

constexpr int found_something = 121;

command_result check_case(const std::string& name, int mutant, std::vector<std::string> flags = {},
                          const std::string& program = "hazard_cases") {
  flags.insert(flags.begin(), "check");
  flags.insert(flags.end(), {program_path(program), "--", name, std::to_string(mutant)});
  return run_tool(flags);
}

// The program's own output comes first.
json report_of(const command_result& result) {
  return json::parse(result.out.substr(result.out.find(R"({"version")")));
}

std::string source_of(const json& place) {
  if (place.is_null() || place["line"].is_null()) return "";
  std::istringstream lines(read_file(place["file"].get<std::string>()));
  std::string line;
  for (int i = 0; i < place["line"]; ++i) std::getline(lines, line);
  return line;
}

// The number of mutants, by the case's name.
std::map<std::string, int> listed_cases() {
  std::istringstream lines(run_tool({"run", program_path("hazard_cases")}).out);
  std::map<std::string, int> cases;
  for (std::string name; lines >> name;) lines >> cases[name];
  return cases;
}

struct family {
  const char* name;
  const char* kind;
  std::vector<std::string> cases;
};

const family families[] = {
    {"barriers",
     "race",
     {"tree_sum", "tile_loop", "scan_in_global", "warp_halves", "warp_relay", "neighbouring_bytes", "one_writer",
      "histogram", "running_maximum", "same_value", "same_value_read_back", "named_barriers", "grid_sync"}},
    {"flags",
     "race",
     {"message_forwards", "message_backwards", "volatile_flag", "flag_in_shared", "acquire_chain", "two_scopes",
      "last_block", "last_block_volatile", "last_block_overwrites", "volatile_data", "stop_early", "own_grid_barrier"}},
    {"locks", "race", {"lock_first", "lock_last", "lock_in_every_lane", "claim_slots"}},
    {"copies", "race", {"split_barrier", "copy_groups", "block_pipeline", "toolkit_bulk_copy"}},
    {"proxies", "proxy-fence", {"bulk_round_trip", "bulk_refill"}},
    {"caches", "non-coherent", {"read_only_cache"}},
    {"branches", "divergent-barrier", {"branch_barriers", "called_barriers"}},
    {"unwritten",
     "uninitialised",
     {"uses", "part_of_a_word", "padding", "shared_tail", "local_array", "kernel_heap", "copied_rows"}},
    {"streams", "stream-order", {"events", "shared_counter", "transfers", "constant_memory", "pool", "graph"}},
    {"host", "stream-order", {"host_and_pinned", "host_and_managed", "staging_buffer", "host_polls"}},
};

bool is_at_marked_line(const json& hazard) {
  return std::ranges::any_of(hazard["places"],
                             [](const json& place) { return source_of(place).ends_with("// hazard"); });
}

class mutants : public testing::TestWithParam<family> {};

TEST_P(mutants, are_each_reported_and_the_original_is_not) {
  // WARPMEM_HAZARD_CASES names another build of them, as the target check_debug_cases does.
  const char* other = std::getenv("WARPMEM_HAZARD_CASES");
  const std::string program = other != nullptr ? other : "hazard_cases";
  const std::map<std::string, int> counts = listed_cases();
  for (const std::string& name : GetParam().cases) {
    const command_result original = check_case(name, 0, {}, program);
    EXPECT_EQ(original.status, 0) << name;
    EXPECT_EQ(original.err, "") << name;
    for (int mutant = 1; mutant <= counts.at(name); ++mutant) {
      const command_result result = check_case(name, mutant, {"--json", "/dev/stdout"}, program);
      const auto is_expected = [](const json& each) {
        return each["kind"] == GetParam().kind && is_at_marked_line(each);
      };
      EXPECT_TRUE(result.status == found_something && std::ranges::any_of(report_of(result)["hazards"], is_expected))
          << name << " " << mutant << " ended with " << result.status << "\n"
          << result.err;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(check, mutants, testing::ValuesIn(families), [](const auto& info) { return info.param.name; });

TEST(check, has_no_case_that_no_test_runs) {
  std::map<std::string, int> left = listed_cases();
  for (const family& each : families) {
    for (const std::string& name : each.cases) left.erase(name);
  }
  for (const char* name : {"in_child", "commented", "repeated", "endless", "large", "crashing"}) left.erase(name);
  EXPECT_THAT(left, testing::IsEmpty());
}

TEST(check, agrees_with_a_plain_detector_on_random_programs) {
  const char* wanted = std::getenv("WARPMEM_RANDOM_PROGRAMS");
  const int count = wanted != nullptr ? std::stoi(wanted) : 24;
  for (int seed = 0; seed < count; ++seed) {
    const command_result result = check_case("random", seed);
    EXPECT_EQ(result.status, seed % 2 == 0 ? 0 : found_something) << "seed " << seed << "\n" << result.err;
  }
}

TEST(check, is_silent_on_thrust_cub_and_cooperative_groups) {
  for (const char* name : {"algorithms", "cooperation", "cooperation_debug", "language", "language_debug"}) {
    const command_result result = run_tool({"check", program_path(name)});
    EXPECT_EQ(result.status, 0) << name;
    EXPECT_EQ(result.err, "") << name;
    EXPECT_EQ(result.out, run_tool({"run", program_path(name)}).out) << name;
  }
}

TEST(check, names_both_accesses_the_memory_and_the_fix) {
  const command_result result = check_case("tile_loop", 2, {"--json", "/dev/stdout"});
  const json hazards = report_of(result)["hazards"];
  ASSERT_EQ(hazards.size(), 1U);
  const json &write = hazards[0]["places"][0], &read = hazards[0]["places"][1];
  EXPECT_THAT(source_of(read), HasSubstr("sum += tile"));
  EXPECT_THAT(source_of(write), HasSubstr("= in[i * 64"));
  EXPECT_NE(read["thread"][1].get<int>() / 4, write["thread"][1].get<int>() / 4) << "they are in different warps";
  EXPECT_EQ(write["block"], json({0, 0, 0}));
  EXPECT_EQ(hazards[0]["kernel"], "void tile_loop<2>(int const*, int*, int)");
  const std::string fix =
      "add __syncthreads() after line " + read["line"].dump() + ", before line " + write["line"].dump() + " runs again";
  EXPECT_EQ(hazards[0]["fix"], fix);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("data race [race]\n  write of 4 bytes, thread ("), HasSubstr("::tile\n"), HasSubstr(fix),
                    HasSubstr("barriers.cuh:" + write["line"].dump()), HasSubstr("1 hazard found.")));
}

TEST(check, reports_a_read_that_comes_too_early_only_as_a_race) {
  const json hazards = report_of(check_case("tile_loop", 1, {"--json", "/dev/stdout"}))["hazards"];
  ASSERT_EQ(hazards.size(), 1U);
  EXPECT_EQ(hazards[0]["kind"], "race");
}

TEST(check, compiles_a_file_and_shows_its_text_as_text) {
  const support::temporary_folder folder;
  const std::filesystem::path source = folder.path() / "a b%.cu", sarif = folder.path() / "out.sarif";
  write_file(source,
             "__global__ void k(int* p) { *p = 1; }\r\n"
             "int main() {\r\n"
             "  int* p; cudaMallocManaged(&p, 4); k<<<1, 1>>>(p);\r\n"
             "  return *p;  // \x1b[2J\r\n"
             "}\r\n");
  const command_result result = run_tool({"check", source, "--sarif", sarif});
  EXPECT_EQ(result.status, found_something);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("launched at " + source.string() + ":3"), HasSubstr("return *p;  // \\x1b[2J\n")));
  EXPECT_THAT(read_file(sarif), HasSubstr(R"(/a%20b%25.cu"},"region":{"startLine":4})"));
}

TEST(check, advises_what_is_missing) {
  const std::tuple<const char*, int, const char*> cases[] = {
      {"tile_loop", 1, "add __syncthreads() between lines"},
      {"tree_sum", 5, "add __syncwarp() between the two accesses on line"},
      {"message_forwards", 2, "and before the flag is set"},
      {"message_forwards", 3, "add __threadfence() after reading the flag"},
      {"histogram", 5, "has block scope"},
      {"lock_first", 1, "add __threadfence() after taking the lock"},
      {"lock_last", 3, "lets go of a lock"},
      {"graph", 1, "parallel branches of a graph"},
      {"pool", 3, "cudaFree does not wait"},
      {"events", 1, "cudaStreamWaitEvent on stream 2"},
      {"host_and_pinned", 2,
       "has not waited for a copy in stream 2\n  fix:    call cudaStreamSynchronize on stream 2"}};
  for (const auto& [name, mutant, advice] : cases) EXPECT_THAT(check_case(name, mutant).err, HasSubstr(advice)) << name;
}

TEST(check, names_the_launches_of_kernels_in_different_streams) {
  const json places = report_of(check_case("events", 6, {"--json", "/dev/stdout"}))["hazards"][0]["places"];
  EXPECT_THAT(source_of(places[0]["launched_at"]), HasSubstr("0, a>>>(data);"));
  EXPECT_THAT(source_of(places[1]["launched_at"]), HasSubstr("M == 6"));
  EXPECT_EQ(places[0]["thread"][0], 31);
  EXPECT_EQ(places[1]["thread"][0], 0);
}

TEST(check, reports_a_pair_of_lines_once_and_goes_on) {
  const command_result result = check_case("repeated", 0, {"--json", "/dev/stdout"});
  EXPECT_EQ(result.status, found_something);
  EXPECT_THAT(result.out, testing::StartsWith("went on\n"));
  EXPECT_EQ(report_of(result)["hazards"].size(), 1U);
  EXPECT_EQ(report_of(result)["program_status"], 7);
}

TEST(check, leaves_run_as_it_is) {
  const command_result result = run_tool({"run", program_path("hazard_cases"), "--", "repeated", "0"});
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(result.err, "");
}

TEST(check, reports_the_same_value_only_when_strict) {
  const command_result result = check_case("same_value", 0, {"--strict", "--json", "/dev/stdout"});
  EXPECT_EQ(result.status, found_something);
  EXPECT_EQ(report_of(result)["hazards"].size(), 2U);
}

TEST(check, fails_for_a_child_unless_it_only_asserts) {
  EXPECT_EQ(check_case("in_child", 0).status, 0);
  EXPECT_EQ(check_case("in_child", 1).status, found_something);
  EXPECT_EQ(check_case("in_child", 2).status, found_something);
}

TEST(check, reports_a_race_in_a_kernel_that_never_ends) {
  const std::string errors = check_case("endless", 0, {"--max-instructions", "6000000"}).err;
  EXPECT_THAT(errors, AllOf(HasSubstr("data race"), HasSubstr("ran past the limit")));
}

TEST(check, lets_the_host_crash_as_it_would) { EXPECT_EQ(check_case("crashing", 0).status, 128 + SIGSEGV); }

TEST(check, stops_at_its_limit_on_memory) {
  const command_result result = check_case("large", 0, {"--max-memory", "16"});
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.err, HasSubstr("limit of 16 MiB"));
}

TEST(check, writes_sarif) {
  const json run = report_of(check_case("tile_loop", 2, {"--sarif", "/dev/stdout"}))["runs"][0];
  const json places = report_of(check_case("tile_loop", 2, {"--json", "/dev/stdout"}))["hazards"][0]["places"];
  ASSERT_EQ(run["results"].size(), 1U);
  const json& result = run["results"][0];
  EXPECT_EQ(result["ruleId"], run["tool"]["driver"]["rules"][0]["id"]);
  EXPECT_EQ(result["locations"][0]["physicalLocation"]["region"]["startLine"], places[1]["line"]);
  EXPECT_EQ(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], places[0]["line"]);
  EXPECT_THAT(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
              testing::EndsWith("cases/barriers.cuh"));
  EXPECT_EQ(report_of(check_case("in_child", 1, {"--sarif", "/dev/stdout"}))["runs"][0]["results"][0]["ruleId"],
            "fault");
}

TEST(suppressions, are_comments_that_name_the_kind) {
  const command_result silenced = check_case("commented", 0);
  EXPECT_EQ(silenced.status, 0);
  EXPECT_EQ(silenced.err, "warpmem: no hazard found, apart from 2 silenced.\n");
  EXPECT_EQ(check_case("commented", 1).status, found_something);
}

command_result with_suppressions(const std::string& text) {
  const support::temporary_folder folder;
  write_file(folder.path() / "accepted.txt", text);
  return check_case("tile_loop", 2, {"--suppressions", folder.path() / "accepted.txt"});
}

TEST(suppressions, name_a_file_a_line_or_a_kernel) {
  const std::string line =
      report_of(check_case("tile_loop", 2, {"--json", "/dev/stdout"}))["hazards"][0]["places"][0]["line"].dump();
  for (const std::string& text :
       std::vector<std::string>{"race:barriers.cuh", "race:cases/barriers.cuh:" + line, "*:tile_*", "race:tile_loop",
                                "\xef\xbb\xbf# accepted\r\n\r\n  race : tile_loop  # why\r\n"}) {
    EXPECT_EQ(with_suppressions(text).status, 0) << text;
  }
  for (const char* text : {"", "uninitialised:barriers.cuh", "race:riers.cuh", "race:barriers.cuh:1", "race:tile"}) {
    EXPECT_EQ(with_suppressions(text).status, found_something) << text;
  }
}

TEST(suppressions, that_are_wrong_stop_the_run_before_it_starts) {
  const command_result result = with_suppressions("race:a.cu\nrase:b.cu\n");
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("accepted.txt:2: 'rase:b.cu' is not KIND:PATTERN"), Not(HasSubstr("data race"))));
  EXPECT_THAT(with_suppressions(std::string("r\0a\0", 4)).err, HasSubstr("not UTF-8"));
  EXPECT_THAT(check_case("tile_loop", 0, {"--suppressions", "/no/such/file"}).err,
              HasSubstr("cannot read the suppressions"));
}

}  // namespace
}  // namespace warpmem::test
