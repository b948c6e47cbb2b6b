// Plain half arithmetic has vectorised handlers. With .relu it goes through exact numbers, so each checks the other.
#include "kernel_fixture.hpp"

namespace warpmem::executor {
namespace {

class half_precision : public kernel_fixture {
 protected:
  // Counts the operands %r1 to %r3, of half a million, for which `fast` and `exact` leave different values in %r4.
  std::uint32_t disagreements(const std::string& type, const std::string& fast, const std::string& exact) {
    std::string body = "mad.lo.u32 %r8, block, 256, id;";
    for (const char* operand : {"%r1", "%r2", "%r3"}) {
      body += std::string("mad.lo.u32 %r8, %r8, 0x9e3779b1, 1; shr.u32 %r7, %r8, 15; xor.b32 %r8, %r8, %r7;") +
              "mul.lo.u32 " + operand + ", %r8, 0x846ca68b;";
    }
    // Clearing low bits in every other block makes ties common.
    run(body +
            "and.b32 %r7, block, 1; mad.lo.u32 %r7, %r7, -0x1f001f, -1; and.b32 %r1, %r1, %r7; and.b32 %r2, %r2, %r7;" +
            fast + "; max.NaN." + type + " %r5, %r4, 0;" + exact +
            "; setp.ne.u32 %p1, %r4, %r5; @%p1 red.add.u32 [data], 1;",
        {2048}, {256});
    return word(0);
  }
};

TEST_F(half_precision, fused_multiply_add_rounds_once) {
  for (const std::string type : {"f16x2", "bf16x2"}) {
    EXPECT_EQ(
        disagreements(type, "fma.rn." + type + " %r4, %r1, %r2, %r3", "fma.rn.relu." + type + " %r4, %r1, %r2, %r3"),
        0);
  }
}

TEST_F(half_precision, products_round_once) {
  for (const std::string type : {"f16x2", "bf16x2"}) {
    EXPECT_EQ(
        disagreements(type, "mul.rn." + type + " %r4, %r1, %r2", "fma.rn.relu." + type + " %r4, %r1, %r2, 0x80008000"),
        0);
  }
}

TEST_F(half_precision, floats_narrow_to_the_nearest) {
  for (const std::string type : {"f16x2", "bf16x2"}) {
    EXPECT_EQ(
        disagreements(type, "cvt.rn." + type + ".f32 %r4, %r1, %r2", "cvt.rn.relu." + type + ".f32 %r4, %r1, %r2"), 0);
  }
}

}  // namespace
}  // namespace warpmem::executor
