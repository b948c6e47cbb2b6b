#include "harness.cuh"

#include <cstdio>
#include <fstream>
#include <map>

namespace bench {
namespace {

options chosen;
std::vector<result> results;
double ceiling = 0;  // bytes a second

std::multimap<int, void (*)()>& suites() {
  static std::multimap<int, void (*)()> all;
  return all;
}

__global__ void digest_kernel(span<const char> bytes, unsigned long long* total) {
  unsigned long long sum = 0;
  for (size_t i = thread_index(); i < bytes.size(); i += size_t{gridDim.x} * blockDim.x) {
    sum += mix(i * 256 + static_cast<unsigned char>(bytes[i]));
  }
  atomicAdd(total, sum);
}

double time_graph(const std::function<void()>& run) {
  constexpr int runs = 50;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  for (int i = 0; i < runs; ++i) run();
  check(cudaStreamEndCapture(stream(), &graph));
  check(cudaGraphInstantiate(&ready, graph));
  const double seconds = support::median_seconds([&] { check(cudaGraphLaunch(ready, stream())); }, 9, stream());
  check(cudaGraphExecDestroy(ready));
  check(cudaGraphDestroy(graph));
  return seconds / runs;
}

void measure_ceiling() {
  generate(array<unsigned>(buffer::in, chosen.bytes / 4 + 4096),
           [] __device__(size_t i) { return static_cast<unsigned>(mix(i + 1)) & 0xbfffffffu; });
  const auto copy = [] {
    check(cudaMemcpyAsync(buffer_start(buffer::out), buffer_start(buffer::in), chosen.bytes, cudaMemcpyDeviceToDevice,
                          stream()));
  };
  support::median_seconds(copy, 50, stream());  // lets the clocks rise
  ceiling = 2.0 * chosen.bytes / support::median_seconds(copy, 9, stream());
  std::printf("%s, ceiling %.0f GB/s (an aligned device-to-device copy of %zu MiB)\n",
              support::device_properties().name, ceiling / 1e9, chosen.bytes >> 20);
}

// Job and contender names hold nothing that needs an escape.
void write_json(std::ostream& out) {
  out << "{\"version\": 1, \"device\": \"" << support::device_properties().name
      << "\", \"ceiling_bytes_per_second\": " << ceiling << ", \"seed\": " << chosen.seed << ", \"results\": [";
  for (const result& each : results) {
    out << (&each == results.data() ? "\n" : ",\n") << "{\"job\": \"" << each.job << "\", \"amount\": " << each.amount
        << ", \"unit\": \"" << each.unit << "\", \"seconds\": {";
    for (const auto& time : each.seconds) {
      out << (&time == each.seconds.data() ? "\"" : ", \"") << time.first << "\": " << time.second;
    }
    out << "}}";
  }
  out << "\n]}\n";
}

}  // namespace

const options& settings() { return chosen; }

bool wanted(const std::string& name) {
  return chosen.filters.empty() ||
         std::any_of(chosen.filters.begin(), chosen.filters.end(),
                     [&](const std::string& filter) { return name.find(filter) != std::string::npos; });
}

char* buffer_start(buffer which) {
  const size_t size = std::max<size_t>(chosen.bytes, 640 << 20) / 8 * 9;
  static const support::device_array<char> buffers[] = {
      support::device_array<char>(size), support::device_array<char>(size), support::device_array<char>(size)};
  return buffers[static_cast<int>(which)].data();
}

cudaStream_t stream() {
  static cudaStream_t made = [] {
    cudaStream_t created = nullptr;
    check(cudaStreamCreate(&created));
    return created;
  }();
  return made;
}

unsigned long long digest(span<const char> bytes) {
  static const support::device_array<unsigned long long> total(1);
  check(cudaMemsetAsync(total.data(), 0, sizeof(unsigned long long), stream()));
  digest_kernel<<<2048, 256, 0, stream()>>>(bytes, total.data());
  return total.to_host()[0];
}

double percent_of_ceiling(const result& measured, const std::string& name) {
  for (const auto& [contender, seconds] : measured.seconds) {
    if (contender == name) return 100 * measured.amount / seconds / ceiling;
  }
  throw std::logic_error(measured.job + " has no contender " + name);
}

const std::vector<result>& recorded() { return results; }

void record(const result& measured) {
  std::printf("%-40s", measured.job.c_str());
  for (const auto& [name, seconds] : measured.seconds) {
    const double rate = measured.amount / seconds;
    if (measured.unit == "bytes") {
      std::printf("  %s %4.0f GB/s (%.1f%%)", name.c_str(), rate / 1e9, percent_of_ceiling(measured, name));
    } else if (measured.unit == "lookups") {
      std::printf("  %s %4.0f G/s", name.c_str(), rate / 1e9);
    } else {
      std::printf("  %s %.2f us", name.c_str(), seconds * 1e6);
    }
  }
  std::printf("\n");
  std::fflush(stdout);
  results.push_back(measured);
}

void compare(const std::string& job, double amount, span<const char> output, const std::vector<contender>& contenders,
             const std::string& unit, bool short_runs) {
  if (!wanted(job)) return;
  result measured{job, amount, unit, {}};
  unsigned long long expected = 0;
  const auto library =
      std::find_if(contenders.begin(), contenders.end(), [](const contender& each) { return each.name == "warpmem"; });
  for (const contender& each : contenders) {
    const bool is_peer = library != contenders.end() && &each < &*library;
    const bool timed = !each.name.empty() && (chosen.peers || !is_peer);
    if (!timed && &each != contenders.data()) continue;
    check(cudaMemsetAsync(const_cast<char*>(output.data()), 0xA5, output.size(), stream()));
    const double first = support::median_seconds(each.run, 1, stream());
    const unsigned long long found = digest(output);
    if (&each == contenders.data()) expected = found;
    if (each.checked && found != expected) {
      throw std::runtime_error(job + ": " + each.name + " and the first contender give different results");
    }
    if (!timed) continue;
    const int turns = first > 0.005 && each.name != "warpmem" ? 3 : 9;
    measured.seconds.emplace_back(
        each.name, short_runs ? time_graph(each.run) : support::median_seconds(each.run, turns, stream()));
  }
  record(measured);
}

suite::suite(int order, void (*run)()) { suites().emplace(order, run); }

void run_suites(const options& given) {
  chosen = given;
  std::ofstream json;
  if (!chosen.json.empty()) {
    // Appending proves that the file can be written, and leaves an earlier one whole if this run fails.
    if (!std::ofstream(chosen.json, std::ios::app)) throw std::runtime_error("cannot write " + chosen.json);
  }
  if (!support::emulated()) measure_ceiling();
  for (const auto& each : suites()) each.second();
  if (results.empty()) throw std::runtime_error("no job's name contains a filter");
  if (chosen.json.empty()) return;
  json.open(chosen.json);
  write_json(json);
  if (!json.flush()) throw std::runtime_error("cannot write " + chosen.json);
}

}  // namespace bench
