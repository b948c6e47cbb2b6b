// Runs a few lines of PTX as a kernel.
#pragma once

#include <gmock/gmock.h>

#include <cstring>

#include "executor/device.hpp"

namespace warpmem::executor {

// The body starts with `data` pointing at 1024 zeroed words, `own` at the thread's, and `id` and `block` set.
class kernel_fixture : public testing::Test {
 protected:
  static constexpr std::size_t words = 1024;

  launch_outcome run(const std::string& body, extent grid = {}, extent block = {32},
                     const std::vector<observer*>& observers = {}) {
    const std::string header = ".version 8.0\n.target sm_90\n.address_size 64\n";
    const std::string text = header + declarations +
                             ".entry k(.param .u64 pointer) {"
                             ".reg .b64 data, own, %rd<9>; .reg .b32 id, block, %r<9>; .reg .pred %p<9>;"
                             "ld.param.u64 data, [pointer]; mov.u32 id, %tid.x; mov.u32 block, %ctaid.x;"
                             "mad.wide.u32 own, id, 4, data;\n" +
                             body + "\n}";
    std::vector<std::string> texts = {text};
    for (const std::string& unit : other_units) texts.push_back(header + unit);
    return machine.launch(machine.load(texts).kernel("k"), {grid, block, dynamic_shared_bytes, false},
                          std::as_bytes(std::span(&data.address, 1)), observers);
  }

  // The report, after "fault: " or "unsupported: ", or else "completed".
  std::string outcome(const std::string& body, extent grid = {}, extent block = {32}) {
    try {
      run(body, grid, block);
      return "completed";
    } catch (const fault& error) {
      return std::string("fault: ") + error.what();
    } catch (const unsupported& error) {
      return std::string("unsupported: ") + error.what();
    }
  }

  [[nodiscard]] std::uint32_t word(std::size_t index) const {
    std::uint32_t value = 0;
    std::memcpy(&value, data.host + 4 * index, 4);
    return value;
  }

  device machine;
  const allocation& data = *machine.memory().allocate(4 * words, memory_kind::device);
  std::string declarations;
  std::vector<std::string> other_units;  // that are linked with the kernel's
  std::uint32_t dynamic_shared_bytes = 0;
};

#define EXPECT_REPORT(report, title, detail) \
  EXPECT_THAT(report, testing::AllOf(testing::StartsWith(title), testing::HasSubstr(detail)))

}  // namespace warpmem::executor
