// Results that depend on how PTX is linked and lowered. What single instructions give is in ../recorded.
#include <fmt/format.h>

#include "kernel_fixture.hpp"

namespace warpmem::executor {
namespace {

using testing::ElementsAre;
using linking = kernel_fixture;

TEST_F(linking, weak_variables_are_one_and_internal_ones_are_not) {
  for (const char* space : {"global", "shared"}) {
    const std::string variables = fmt::format(".weak .{0} .u32 one; .{0} .u32 each;", space);
    declarations = variables + ".extern .func f();";
    other_units = {variables +
                   fmt::format(".visible .func f() {{ st.{0}.u32 [one], 2; st.{0}.u32 [each], 2; }}", space)};
    run(
        fmt::format("st.{0}.u32 [one], 1; st.{0}.u32 [each], 1; call f; ld.{0}.u32 %r1, [one]; ld.{0}.u32 %r2, [each];"
                    "st.v2.u32 [data], {{%r1, %r2}};",
                    space));
    EXPECT_THAT((std::array{word(0), word(1)}), ElementsAre(2, 1)) << space;
  }
}

TEST_F(linking, a_name_means_the_strongest_definition_that_can_be_seen) {
  declarations = ".weak .const .u32 a = 1; .extern .global .u32 b; .extern .shared .u32 c;";
  other_units = {".global .u32 b = 2;",
                 ".visible .const .u32 a = 3; .visible .global .u32 b = 4; .visible .shared .u32 c;"};
  run("ld.const.u32 %r1, [a]; ld.global.u32 %r2, [b]; st.shared.u32 [c], 5; st.v2.u32 [data], {%r1, %r2};");
  EXPECT_THAT((std::array{word(0), word(1)}), ElementsAre(3, 4));
}

TEST_F(linking, a_weak_function_has_one_address) {
  declarations = ".weak .func f() { ret; } .extern .global .u64 theirs;";
  other_units = {".weak .func f() { ret; } .visible .global .u64 theirs = f;"};
  run("ld.global.u64 %rd1, [theirs]; mov.u64 %rd2, f; setp.eq.u64 %p1, %rd1, %rd2; @%p1 st.u32 [data], 1;");
  EXPECT_EQ(word(0), 1);
}

TEST_F(linking, initial_values_are_expressions_and_short_rows_end_in_zeros) {
  declarations =
      ".global .align 16 .u32 a[2][2] = {{WARP_SZ - 1}, {1 << 4, 0xFF00(0x1234)}}; .global .f64 b = 0f40000000;";
  run("ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [a]; st.v4.u32 [data], {%r1, %r2, %r3, %r4};"
      "ld.global.u32 %r1, [b + 2 * 2]; st.u32 [data+16], %r1;");
  EXPECT_THAT((std::array{word(0), word(1), word(2), word(3), word(4)}), ElementsAre(31, 0, 16, 0x12, 0x40000000));
}

using arrays = kernel_fixture;

TEST_F(arrays, an_index_counts_elements_of_the_nearest_declaration) {
  declarations = ".global .u32 a[WARP_SZ] = {1, 2, 3, 4}; .global .v2 .u32 b[2], c[2];";
  run("ld.global.u32 %r1, a[4 - 2]; mov.u64 %rd1, a[1]; ld.global.u32 %r2, [%rd1];"
      "{ .local .align 4 .u16 a[4]; st.local.u32 [a+4], 7; ld.local.u32 %r3, a[2]; }"
      "st.global.u32 c[1], 9; ld.global.u32 %r4, [c+8]; st.global.u32 a[WARP_SZ - 1], 0;"
      "st.v4.u32 [data], {%r1, %r2, %r3, %r4};");
  EXPECT_THAT((std::array{word(0), word(1), word(2), word(3)}), ElementsAre(3, 2, 7, 9));
}

using atomics = kernel_fixture;

// Memory holds eight halves of 1.0. The first source is 2.0 and the others 0, and the results go to them in reverse.
TEST_F(atomics, a_vector_reads_all_of_its_sources_before_it_writes_one) {
  run(".reg .b16 h<8>; mov.b64 {h0, h1, h2, h3}, 0x4000; mov.b64 {h4, h5, h6, h7}, 0; mov.u32 %r1, 0x3c003c00;"
      "st.v4.u32 [data], {%r1, %r1, %r1, %r1};"
      "atom.global.add.noftz.v8.f16 {h7, h6, h5, h4, h3, h2, h1, h0}, [data], {h0, h1, h2, h3, h4, h5, h6, h7};"
      "st.v2.b16 [data+16], {h0, h7};",
      {}, {1});
  EXPECT_THAT((std::array{word(0), word(3), word(4)}), ElementsAre(0x3c004200, 0x3c003c00, 0x3c003c00));
}

using fusion = kernel_fixture;

// Turn i makes the product 2 * (i + 1), and from the second on stores 100 plus the one before.
TEST_F(fusion, a_product_from_an_earlier_turn_keeps_its_factors) {
  const std::string start = "mov.u32 %r1, 0; mov.f32 %r2, 1.0; turn: setp.eq.u32 %p1, %r1, 0;";
  const std::string product = "mul.f32 %r3, %r2, 2.0;", keep = "mov.f32 %r4, %r3;";
  const std::string use =
      "@%p1 bra used; add.f32 %r5, %r4, 100.0; cvt.rzi.u32.f32 %r5, %r5;"
      "mad.wide.u32 %rd1, %r1, 4, data; st.u32 [%rd1], %r5; used:";
  const std::string next = "add.rn.f32 %r2, %r2, 1.0; add.u32 %r1, %r1, 1; setp.lt.u32 %p2, %r1, 4; @%p2 bra turn;";
  run(start + product + use + keep + next);
  EXPECT_THAT((std::array{word(1), word(2), word(3)}), ElementsAre(102, 104, 106));
  // Only the first turn's product is kept.
  run(start + product + "@!%p1 bra kept;" + keep + "kept:" + use + next);
  EXPECT_THAT((std::array{word(1), word(2), word(3)}), ElementsAre(102, 102, 102));
}

// (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24 if it is fused, and 2^-11 if the product is rounded first.
TEST_F(fusion, crosses_a_branch_only_with_a_constant_factor) {
  const auto is_fused = [&](const std::string& factor, const std::string& between) {
    run("st.u32 [data], 0x3F800800; ld.f32 %r1, [data]; setp.eq.u32 %p1, id, 99; mul.f32 %r2, %r1, " + factor + ";" +
        between + "sub.f32 %r3, %r2, 1.0; st.f32 [data], %r3;");
    EXPECT_THAT(word(0), testing::AnyOf(0x3a000000, 0x3a000400));
    return word(0) == 0x3a000400;
  };
  EXPECT_TRUE(is_fused("%r1", ""));
  EXPECT_TRUE(is_fused("%r1", "bra next; next:"));
  EXPECT_FALSE(is_fused("%r1", "@%p1 ret;"));
  EXPECT_TRUE(is_fused("0f3F800800", "@%p1 ret;"));
}

using printing = kernel_fixture;

TEST_F(printing, a_negative_precision_counts_as_none) {
  declarations = ".extern .func vprintf(.param .b64 a, .param .b64 b); .global .b8 format[5] = {37, 46, 42, 102};";
  std::string printed;
  machine.settings.on_print = [&](std::string_view text) { printed += text; };
  run("st.u32 [data], -1; st.f64 [data+8], 1.5;"
      "{ .param .b64 a; .param .b64 b; st.param.b64 [a], format; st.param.b64 [b], data; call vprintf, (a, b); }",
      {}, {1});
  EXPECT_EQ(printed, "1.500000");
}

using spaces = kernel_fixture;

TEST_F(spaces, a_constant_address_fits_in_32_bits) {
  declarations = ".const .u32 table[2] = {5, 7};";
  run("cvta.const.u64 %rd1, table; cvta.to.const.u64 %rd2, %rd1; cvt.u32.u64 %r1, %rd2; ld.const.u32 %r2, [%r1+4];"
      "cvt.u64.u32 %rd3, %r1; cvta.const.u64 %rd3, %rd3; ld.u32 %r3, [%rd3]; st.v2.u32 [data], {%r2, %r3};");
  EXPECT_THAT((std::array{word(0), word(1)}), ElementsAre(7, 5));
}

TEST_F(spaces, constant_memory_is_not_global_and_shared_memory_comes_in_units) {
  declarations = ".const .u32 table[2]; .shared .b8 few[100];";
  run("cvta.const.u64 %rd1, table; isspacep.const %p1, %rd1; isspacep.global %p2, %rd1; selp.u32 %r1, 1, 0, %p1;"
      "selp.u32 %r2, 1, 0, %p2; st.shared.u8 [few], id; mov.u32 %r3, %total_smem_size;"
      "st.v4.u32 [data], {%r1, %r2, %r3, 0};");
  EXPECT_THAT((std::array{word(0), word(1), word(2)}), ElementsAre(1, 0, 128));
}

using parameter_addresses = kernel_fixture;

TEST_F(parameter_addresses, may_be_kept_in_32_bits) {
  run("mov.b32 %r1, pointer; ld.param.u32 %r2, [%r1+4]; cvt.u64.u32 %rd1, %r1; ld.param.u32 %r3, [%rd1];"
      "cvta.param.u64 %rd1, %rd1; ld.u32 %r4, [%rd1+4]; st.global.v4.u32 [data], {%r2, %r3, %r4, 0};");
  EXPECT_EQ(word(0), data.address >> 32);
  EXPECT_EQ(word(1), data.address & UINT32_MAX);
  EXPECT_EQ(word(2), data.address >> 32);
}

}  // namespace
}  // namespace warpmem::executor
