#include "ptx/module.hpp"

#include <gmock/gmock.h>

namespace warpmem::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string header = ".version 8.0\n.target sm_90a, debug\n.address_size 64\n";

const std::string sample = header + R"(
.global .attribute(.managed) .align 8 .u16 table[2][2] = {{1, -2}, {0x304}};
.const .f32 reals[] = {1.5, 0f40000000, -2.5e-1};
.global .u8 packed[3] = {7, 0xFF00(generic(table)+2)};
.extern .shared .align 16 .b8 dynamic[];
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.visible .entry first(.param .u64 .ptr .global .align 4 p, .param .align 8 .b8 s[24]) .maxntid 64, 2 {
  .reg .b32 %r<4>; /* a comment with a } in it
  */
  .loc 1 10 3
  .loc 1 5 1, function_name $L1, inlined_at 1 10 3
  .loc 2 99 7, function_name $L2+4, inlined_at 1 5 1
  @!p ld.global.L2::128B.v2.u32 {%r1, _}, [p+-8];
  { .reg .pred p; bra again; again: @p bra again; }
  { .reg.pred p; again: setp.lt.f32 p|q, 0f3F800000, -1.0; }
}
.entry second() { not valid, and never parsed }
.file 1 "caf\303\251 \"x\".cu"
.file 2 "/usr/local/cuda/include/vector_functions.hpp", 1, 2
.section .debug_str { $L1: .b8 1, 2 }
)";

std::string error_of(const std::string& text) {
  try {
    const module parsed(text);
    for (const std::string& name : parsed.kernel_names()) EXPECT_NE(parsed.find(name), nullptr);
  } catch (const syntax_error& error) {
    return error.what();
  }
  return "no error";
}

std::string error_of_body(const std::string& body) { return error_of(header + ".entry k() {\n" + body + "\n}"); }

TEST(ptx_module, reads_declarations) {
  const module parsed(sample);
  EXPECT_EQ(parsed.architecture(), 90);
  EXPECT_TRUE(parsed.is_debug());
  EXPECT_THAT(parsed.kernel_names(), ElementsAre("first", "second"));
  EXPECT_EQ(parsed.find("vprintf"), nullptr);
  EXPECT_EQ(parsed.files().at(1), "caf\u00e9 \"x\".cu");

  const std::vector<variable>& variables = parsed.variables();
  ASSERT_EQ(variables.size(), 4);
  EXPECT_TRUE(variables[0].is_managed);
  EXPECT_EQ(variables[0].size, 8);
  EXPECT_THAT(variables[0].initial, ElementsAre(1, 0, 0xfe, 0xff, 4, 3, 0, 0));
  EXPECT_THAT(variables[1].initial, ElementsAre(0, 0, 0xc0, 0x3f, 0, 0, 0, 0x40, 0, 0, 0x80, 0xbe));
  EXPECT_THAT(variables[2].relocations, ElementsAre(testing::FieldsAre(1, 1, 8, "table", 2)));
  EXPECT_TRUE(variables[3].is_extern);
}

TEST(ptx_module, reads_a_body) {
  const module parsed(sample);
  const function& kernel = *parsed.find("first");
  EXPECT_EQ(kernel.parameters.at(0).alignment, 8);
  EXPECT_EQ(kernel.parameters.at(1).size, 24);
  EXPECT_THAT(kernel.max_threads, ElementsAre(64, 2));
  ASSERT_EQ(kernel.instructions.size(), 4);
  EXPECT_EQ(kernel.instructions[0].text(), "@!p ld.global.L2::128B.v2.u32 {%r1, _}, [p+-8]");
  EXPECT_EQ(kernel.instructions[0].ptx_line, 16);
  EXPECT_EQ(kernel.instructions[3].text(), "setp.lt.f32 p|q, 0f3F800000, 0dBFF0000000000000");
}

TEST(ptx_module, keeps_the_names_of_nested_scopes_apart) {
  const module parsed(sample);
  const function& kernel = *parsed.find("first");
  EXPECT_EQ(kernel.labels.at(kernel.instructions[1].operands[0].name), 2);
  EXPECT_EQ(kernel.labels.size(), 2);
  EXPECT_NE(kernel.instructions[2].guard.value_or(operand{}).name, kernel.instructions[3].operands[0].elements[0].name);
}

TEST(ptx_module, follows_inlining_out_to_the_users_line) {
  const module parsed(sample);
  const function& kernel = *parsed.find("first");
  const std::vector<source_line> chain = parsed.inlining_chain(kernel, kernel.instructions[0]);
  const auto line = [](unsigned number) { return testing::Field(&source_line::line, number); };
  EXPECT_THAT(chain, ElementsAre(line(99), line(5), line(10)));
  EXPECT_EQ(user_line(chain), &chain[1]);
}

TEST(ptx_module, knows_a_copy_of_warpmems_headers_from_the_users_files) {
  for (const char* path : {"/app/include/warpmem/kernel.cuh", "/app/vendor/warpmem/detail/walk/walker.cuh"}) {
    EXPECT_TRUE(is_warpmem_path(path) && is_library_path(path)) << path;
  }
  EXPECT_FALSE(is_library_path("/home/warpmem/examples/rows.cu"));
  EXPECT_FALSE(is_library_path("/app/my_warpmem/device/rows.cuh"));
}

TEST(ptx_module, parses_a_body_only_when_it_is_asked_for) {
  const module parsed(sample);
  EXPECT_THROW(static_cast<void>(parsed.find("second")), syntax_error);
}

TEST(ptx_module, locates_damage) {
  EXPECT_EQ(error_of(""), "PTX line 1: expected '.version', found the end");
  EXPECT_EQ(error_of_body("add.s32 a b;"), "PTX line 5: expected ';', found 'b'");
  EXPECT_EQ(error_of_body("a: a: ret;"), "PTX line 5: the label a is declared twice");
  EXPECT_EQ(error_of_body("mov.u32 a, \x01;"), "PTX line 5: unexpected byte 1");
  EXPECT_EQ(error_of_body("mov.u64 a, 99999999999999999999;"),
            "PTX line 5: expected a number, found '99999999999999999999'");
  EXPECT_EQ(error_of(header + "/* open"), "PTX line 4: a comment is never closed");
  EXPECT_EQ(error_of(header + ".global .u8 a[1] = {1, 2};"), "PTX line 4: too many initial values for a");
  EXPECT_EQ(error_of(header + ".global .align 3 .u8 a;"), "PTX line 4: an alignment is not a power of two");
}

TEST(ptx_module, refuses_input_past_its_limits) {
  const std::string open(100000, '{'), close(100000, '}');
  EXPECT_THAT(error_of_body(open + close), HasSubstr("braces nest deeper than 64"));
  EXPECT_THAT(error_of_body("mov.b32 a, " + open + close), HasSubstr("an operand nests deeper than 64"));
  EXPECT_THAT(error_of(header + ".global .u8 a = " + open), HasSubstr("an initial value nests deeper than 64"));
  EXPECT_THAT(error_of(header + ".global .u64 a[4294967296][4294967296];"), HasSubstr("past the limit"));
  EXPECT_THAT(error_of_body(".reg .b32 %r<4000000000>;"), HasSubstr("past the limit"));
}

TEST(ptx_module, refuses_a_function_that_is_cut_anywhere) {
  for (std::size_t size = sample.find(".entry first") + 1; size < sample.find("}\n.entry second"); ++size) {
    EXPECT_THAT(error_of(sample.substr(0, size)), testing::StartsWith("PTX line ")) << size;
  }
}

}  // namespace
}  // namespace warpmem::ptx
