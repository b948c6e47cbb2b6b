#include "model/rewrite.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <sstream>

#include "ptx/module.hpp"
#include "sass/isolate.hpp"
#include "support/process.hpp"

namespace warpmem::model {
namespace {

constexpr const char* source = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry k(.param .u64 data) {
  .reg .b32 %r<16>;
  .reg .b64 %rd<4>;
  .shared .align 16 .b8 tile[4096];
  ld.param.u64 %rd0, [data];
  mov.u32 %r0, %tid.x;
  mul.wide.u32 %rd1, %r0, 16;
  add.u64 %rd2, %rd0, %rd1;
  ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%rd2];
  ld.global.u32 %r5, [%rd2+8192];
  ld.global.u8 %r11, [%rd2+9001];
  mov.u32 %r6, tile;
  mad.lo.u32 %r7, %r0, 8, %r6;
  st.shared.u32 [%r7], %r1;
  st.shared.u32 [%r7+4], %r4;
  bar.sync 0;
  ld.shared.u32 %r8, [%r7+8];
  ld.shared.u32 %r9, [%r7+12];
  mad.lo.u32 %r10, %r8, %r9, %r11;
  st.global.u32 [%rd2], %r10;
  ret;
})";

std::string assemble(const std::string& target) {
  const support::temporary_folder folder;
  std::ofstream(folder.path() / "k.ptx") << source;
  EXPECT_EQ(support::run_process({WARPMEM_PTXAS, "-lineinfo", "-arch", target, folder.path() / "k.ptx", "-o",
                                  folder.path() / "k.cubin"}),
            0);
  std::ostringstream bytes;
  bytes << std::ifstream(folder.path() / "k.cubin", std::ios::binary).rdbuf();
  return bytes.str();
}

// The form and the pieces of each load and store but the parameter's.
std::string outline(const std::string& target) {
  const std::string cubin = assemble(target);
  const ptx::module module(source);
  const ptx::function& kernel = *module.find("k");
  const function_rewrite result = match(kernel, 0, sass::read_cubin(cubin, std::stoi(target.substr(3))));
  constexpr std::array names = {"kept", "removed", "widened", "narrowed", "retried"};
  std::ostringstream text;
  for (std::size_t i = 1; i < kernel.instructions.size(); ++i) {
    if (kernel.instructions[i].opcode != "ld" && kernel.instructions[i].opcode != "st") continue;
    text << names.at(static_cast<std::size_t>(result.instructions[i].kind));
    for (const piece& each : result.instructions[i].pieces) text << ' ' << each.width << '@' << each.offset;
    text << "; ";
  }
  return text.str();
}

TEST(Rewrite, SeesNarrowingRemovalAndMergingOnEachArchitecture) {
  for (const char* target : {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90"}) {
    EXPECT_EQ(outline(target), "narrowed 4@0 4@12; removed; kept; removed; widened 8@0; widened 8@0; removed; kept; ")
        << target;
  }
}

TEST(Isolate, KeepsOneKernelTheFunctionsAndTheLineNumbers) {
  const char* text =
      ".entry k2(\n);\n.func f() {\n}\n.visible .entry k2()\n{\n{ // }}\n}\nret;\n}\n"
      ".entry k() {\n\t.loc\t1 2 3\n.local .b8 a;\n}\n.section .debug_str\n{\n.b8 0\n}\n.file 1 \"a .entry b\"";
  EXPECT_EQ(sass::isolate_kernel(text, "k"),
            "\n\n.func f() {\n}\n\n\n\n\n\n\n.entry k() {\n\n.local .b8 a;\n}\n\n\n\n\n\n");
}

TEST(Rewrite, DamagedCubinsAreReadOrRefused) {
  const std::string cubin = assemble("sm_90");
  EXPECT_THROW(sass::read_cubin("", 90), sass::cubin_error);
  EXPECT_THROW(sass::read_cubin(source, 90), sass::cubin_error);
  EXPECT_THROW(sass::read_cubin(cubin.substr(0, cubin.size() / 2), 90), sass::cubin_error);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  int refused = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string damaged = cubin;
    for (int i = 0; i < 8; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      sass::read_cubin(damaged, 90);
    } catch (const sass::cubin_error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace warpmem::model
