// Each arithmetic instruction, in inline PTX. One case a line reads better than the formatter's layout.
#include "operands.cuh"

// clang-format off
#define ALL_INTEGERS(n, name) \
  H##n(name ".u16", i16) H##n(name ".s16", i16) R##n(name ".u32", i32) R##n(name ".s32", i32) \
  L##n(name ".u64", i64) L##n(name ".s64", i64)
#define ALL_BITS(n, name) H##n(name ".b16", i16) R##n(name ".b32", i32) L##n(name ".b64", i64)
#define ROUNDINGS(run, name, rest, from) \
  run(name ".rn" rest, from) run(name ".rz" rest, from) run(name ".rm" rest, from) run(name ".rp" rest, from)

__global__ void integer(case_results* out) {
  operands v;
  ALL_INTEGERS(2, "add") ALL_INTEGERS(2, "sub") ALL_INTEGERS(2, "mul.lo") ALL_INTEGERS(2, "mul.hi")
  ALL_INTEGERS(3, "mad.lo") ALL_INTEGERS(3, "mad.hi") ALL_INTEGERS(2, "min") ALL_INTEGERS(2, "max") ALL_INTEGERS(3, "sad")
  R2("add.sat.s32", i32) R2("sub.sat.s32", i32) R3("mad.hi.sat.s32", i32) R2("min.relu.s32", i32) R2("max.relu.s32", i32)
  H1("abs.s16", i16) R1("abs.s32", i32) L1("abs.s64", i64) H1("neg.s16", i16) R1("neg.s32", i32) L1("neg.s64", i64)
  R2("mul24.lo.s32", i32) R2("mul24.lo.u32", i32) R2("mul24.hi.s32", i32) R2("mul24.hi.u32", i32)
  R3("mad24.lo.s32", i32) R3("mad24.hi.u32", i32) R3("mad24.hi.sat.s32", i32)
  R("mul.wide.s16 %0, %1, %2", SOURCES("h", i16)) R("mul.wide.u16 %0, %1, %2", SOURCES("h", i16))
  L("mul.wide.s32 %0, %1, %2", SOURCES("r", i32)) L("mul.wide.u32 %0, %1, %2", SOURCES("r", i32))
  R("mad.wide.s16 %0, %1, %2, %4", SOURCES("h", i16), "r"(v.i32.c))
  L("mad.wide.s32 %0, %1, %2, %4", SOURCES("r", i32), "l"(v.i64.c))
  R(".reg .b32 t; add.cc.u32 t, %1, %2; addc.cc.u32 t, %3, %1; addc.u32 %0, t, t", SOURCES("r", i32))
  R(".reg .b32 t; sub.cc.u32 t, %1, %2; subc.cc.u32 t, %3, %1; subc.u32 %0, t, 5", SOURCES("r", i32))
  L(".reg .b64 t; add.cc.u64 t, %1, %2; addc.u64 %0, t, %3", SOURCES("l", i64))
  L(".reg .b64 t; sub.cc.s64 t, %1, %2; subc.s64 %0, t, %3", SOURCES("l", i64))
  R(".reg .b32 t; mad.lo.cc.u32 t, %1, %2, %3; madc.hi.cc.u32 t, %1, %2, t; madc.lo.u32 %0, t, 3, 0", SOURCES("r", i32))
  // PTX leaves division by zero open.
  v.i16.b += v.i16.b == 0; v.i32.b += v.i32.b == 0; v.i64.b += v.i64.b == 0;
  ALL_INTEGERS(2, "div") ALL_INTEGERS(2, "rem")
  R("div.u32 %0, %1, %2", "r"(v.i32.a), "r"(blockDim.x - 128)) R("rem.u32 %0, %1, %2", "r"(v.i32.a), "r"(blockDim.x - 128))
}

#define VIDEO(name) \
  R3(name "2.u32.u32.u32", i32) R3(name "2.s32.s32.s32.sat", i32) R3(name "4.u32.u32.u32.sat", i32) \
  R3(name "4.s32.s32.s32", i32) R3(name "4.u32.u32.u32.add", i32)

__global__ void packed(case_results* out) {
  const operands v;
  R3("dp4a.u32.u32", i32) R3("dp4a.s32.s32", i32) R3("dp4a.s32.u32", i32) R3("dp2a.lo.s32.s32", i32) R3("dp2a.hi.u32.s32", i32)
  R2("add.s16x2", i32) R2("add.u16x2", i32) R2("min.s16x2", i32) R2("max.u16x2", i32) R2("max.relu.s16x2", i32)
  VIDEO("vadd") VIDEO("vsub") VIDEO("vavrg") VIDEO("vabsdiff") VIDEO("vmin") VIDEO("vmax")
  R3("vset4.u32.u32.lt", i32) R3("vset4.s32.s32.ge", i32) R3("vset2.s32.s32.ne", i32) R3("vset2.u32.u32.gt.add", i32)
  R("vshl.u32.u32.u32.clamp.add %0, %1, %2, %3", "r"(v.i32.a), "r"(v.count.a % 32), "r"(v.i32.c))
  R("vshr.u32.u32.u32.clamp.add %0, %1, %2, %3", "r"(v.i32.a), "r"(v.count.a % 32), "r"(v.i32.c))
}

#define SHIFT(name, type) \
  H(name "." type "16 %0, %1, %2", "h"(v.i16.a), "r"(v.count.a)) R(name "." type "32 %0, %1, %2", "r"(v.i32.a), "r"(v.count.a)) \
  L(name "." type "64 %0, %1, %2", "l"(v.i64.a), "r"(v.count.a))
#define FUNNEL(name) R(name ".b32 %0, %1, %2, %3", "r"(v.i32.a), "r"(v.i32.c), "r"(v.count.a))
#define COUNT(name, type) R(name "." type "32 %0, %1", "r"(v.i32.a)) R(name "." type "64 %0, %1", "l"(v.i64.a))
#define EXTRACT(type) \
  R("bfe." type "32 %0, %1, %2, %3", "r"(v.i32.c), SOURCES("r", count)) L("bfe." type "64 %0, %1, %2, %3", "l"(v.i64.c), SOURCES("r", count))

__global__ void bits(case_results* out) {
  const operands v;
  ALL_BITS(2, "and") ALL_BITS(2, "or") ALL_BITS(2, "xor") ALL_BITS(1, "not") ALL_BITS(1, "cnot")
  R("lop3.b32 %0, %1, %2, %3, 0xca", SOURCES("r", i32)) R("lop3.b32 %0, %1, %2, %3, 0x17", SOURCES("r", i32))
  SHIFT("shl", "b") SHIFT("shr", "u") SHIFT("shr", "s")
  FUNNEL("shf.l.clamp") FUNNEL("shf.l.wrap") FUNNEL("shf.r.clamp") FUNNEL("shf.r.wrap")
  COUNT("popc", "b") COUNT("clz", "b") COUNT("bfind", "u") COUNT("bfind", "s") COUNT("bfind.shiftamt", "u") COUNT("bfind.shiftamt", "s")
  R1("brev.b32", i32) L1("brev.b64", i64) EXTRACT("u") EXTRACT("s")
  R("bfi.b32 %0, %1, %2, %3, %4", "r"(v.i32.c), "r"(v.i32.a), SOURCES("r", count))
  L("bfi.b64 %0, %1, %2, %3, %4", "l"(v.i64.c), "l"(v.i64.a), SOURCES("r", count))
  R2("bmsk.clamp.b32", count) R2("bmsk.wrap.b32", count)
  R("szext.clamp.s32 %0, %1, %2", "r"(v.i32.a), "r"(v.count.a)) R("szext.wrap.u32 %0, %1, %2", "r"(v.i32.a), "r"(v.count.a))
  R("fns.b32 %0, %1, %2, %3", "r"(v.i32.a), "r"(v.count.a % 32), "r"(v.count.c % 16 - 8))
  R3("prmt.b32", i32) R3("prmt.b32.f4e", i32) R3("prmt.b32.b4e", i32) R3("prmt.b32.rc8", i32) R3("prmt.b32.ecl", i32)
  R3("prmt.b32.ecr", i32) R3("prmt.b32.rc16", i32)
  R("mov.b32 %0, {%1, %2}", SOURCES("h", i16)) L("mov.b64 %0, {%1, %2}", SOURCES("r", i32))
  L("mov.b64 %0, {%1, %2, %3, %1}", SOURCES("h", i16)) H(".reg .b16 t; mov.b32 {t, %0}, %1", "r"(v.i32.a))
  R("mov.b64 {_, %0}, %1", "l"(v.i64.a)) H(".reg .b16 t<3>; mov.b64 {t0, t1, %0, t2}, %1", "l"(v.i64.a))
  L(".reg .b128 t; .reg .b64 u; mov.b128 t, {%1, %2}; mov.b128 {u, %0}, t", SOURCES("l", i64))
}

#define FLOATS(n, name) \
  ROUNDINGS(R##n, name, ".f32", f32) ROUNDINGS(L##n, name, ".f64", f64) R##n(name ".rn.ftz.f32", f32) R##n(name ".rp.ftz.f32", f32)
#define TESTS(name) P("testp." name ".f32 p, %1", "r"(v.f32.a)) P("testp." name ".f64 p, %1", "l"(v.f64.a))
#define FUSED(text) R(".reg .f32 s, t, u;" text, SOURCES("r", f32))

__global__ void floating(case_results* out) {
  const operands v;
  FLOATS(2, "add") FLOATS(2, "sub") FLOATS(2, "mul") FLOATS(3, "fma") FLOATS(2, "div") FLOATS(1, "rcp") FLOATS(1, "sqrt")
  R2("add.rn.sat.f32", f32) R2("mul.rn.sat.f32", f32) R3("fma.rn.ftz.sat.f32", f32) R3("mad.rn.f32", f32)
  R1("abs.f32", f32) R1("abs.ftz.f32", f32) L1("abs.f64", f64) R1("neg.f32", f32) R1("neg.ftz.f32", f32) L1("neg.f64", f64)
  R2("min.f32", f32) R2("max.f32", f32) R2("min.ftz.f32", f32) R2("max.NaN.f32", f32) R2("min.NaN.f32", f32)
  L2("min.f64", f64) L2("max.f64", f64) R2("copysign.f32", f32) L2("copysign.f64", f64)
  TESTS("finite") TESTS("infinite") TESTS("number") TESTS("notanumber") TESTS("normal") TESTS("subnormal")
  L(".reg .b64 t; xor.b64 t, %1, 0x8000000000000123; abs.f64 %0, t", "l"(v.f64.a))
  L(".reg .b64 t; xor.b64 t, %1, 0x8000000000000123; neg.f64 %0, t", "l"(v.f64.a))
  L(".reg .b64 t; xor.b64 t, %1, 0x8000000000000123; mul.rn.f64 %0, t, 3.0", "l"(v.f64.a))
  R2("div.rz.ftz.f32", f32) R3("fma.rm.ftz.f32", f32)
  // ptxas would share a product between cases, so each has factors of its own.
  FUSED("mul.f32 t, %1, %2; sub.f32 %0, t, %3")
  FUSED("mul.f32 t, %1, %3; sub.f32 %0, %2, t")
  FUSED("mul.f32 t, %1, %1; mul.f32 s, %2, %3; add.f32 %0, s, t")
  FUSED("mul.f32 t, %2, %2; neg.f32 s, t; sub.f32 %0, s, %1")
  FUSED("mul.f32 t, %3, %3; sub.f32 s, t, %1; max.f32 %0, s, t")
  L(".reg .f64 t; mul.f64 t, %1, %2; sub.f64 %0, t, %3", SOURCES("l", f64))
}

#define HALVES(n, name) \
  H##n(name ".f16", f16) H##n(name ".bf16", f16) R##n(name ".f16x2", pair) R##n(name ".bf16x2", pair)

__global__ void half(case_results* out) {
  const operands v;
  HALVES(2, "add.rn") HALVES(2, "sub.rn") HALVES(2, "mul.rn") HALVES(3, "fma.rn") HALVES(3, "fma.rn.relu") HALVES(1, "abs")
  HALVES(1, "neg") HALVES(2, "min") HALVES(2, "max") HALVES(2, "min.NaN") HALVES(2, "max.NaN")
  H2("add.rn.ftz.f16", f16) H2("add.rn.sat.f16", f16) R2("mul.rn.ftz.sat.f16x2", pair) H3("fma.rn.sat.f16", f16)
  H(".reg .b16 t; mul.f16 t, %1, %3; add.f16 %0, t, %2", SOURCES("h", f16))
}

#define ORDERED(test) \
  P("setp." test ".s16 p, %1, %2", SOURCES("h", i16)) P("setp." test ".u16 p, %1, %2", SOURCES("h", i16)) \
  P("setp." test ".s32 p, %1, %2", SOURCES("r", i32)) P("setp." test ".u32 p, %1, %2", SOURCES("r", i32)) \
  P("setp." test ".s64 p, %1, %2", SOURCES("l", i64)) P("setp." test ".u64 p, %1, %2", SOURCES("l", i64)) UNORDERED(test)
#define UNORDERED(test) \
  P("setp." test ".f32 p, %1, %2", SOURCES("r", f32)) P("setp." test ".f64 p, %1, %2", SOURCES("l", f64)) \
  P("setp." test ".f16 p, %1, %2", SOURCES("h", f16))

__global__ void compare(case_results* out) {
  const operands v;
  ORDERED("eq") ORDERED("ne") ORDERED("lt") ORDERED("le") ORDERED("gt") ORDERED("ge")
  UNORDERED("equ") UNORDERED("neu") UNORDERED("ltu") UNORDERED("leu") UNORDERED("gtu") UNORDERED("geu") UNORDERED("num") UNORDERED("nan")
  P("setp.lo.u32 p, %1, %2", SOURCES("r", i32)) P("setp.hs.u64 p, %1, %2", SOURCES("l", i64))
  P("setp.eq.ftz.f32 p, %1, %2", SOURCES("r", f32)) P("setp.lt.bf16 p, %1, %2", SOURCES("h", f16))
  P("setp.lt.f16x2 q|p, %1, %2", SOURCES("r", pair)) P("setp.lt.s32 q|p, %1, %2", SOURCES("r", i32))
  P("setp.lt.s32 q, %1, %3; setp.gt.and.u32 p, %1, %2, !q", SOURCES("r", i32))
  P("setp.lt.s32 q, %1, %3; setp.gt.xor.u32 q|p, %1, %2, q", SOURCES("r", i32))
  P("setp.lt.s32 q, %1, %3; setp.lt.s32 p, %2, %3; @p xor.pred p, p, q; not.pred p, p", SOURCES("r", i32))
  R2("set.lt.u32.f32", f32) R2("set.geu.f32.f32", f32) R2("set.lt.s32.s32", i32) R2("set.le.f16x2.f16x2", pair)
  R2("set.ne.u32.f16x2", pair) R2("set.gt.bf16x2.bf16x2", pair) H2("set.lt.f16.f16", f16)
  R3("slct.u32.s32", i32) R3("slct.f32.f32", f32) R3("slct.ftz.f32.f32", f32)
  L(".reg .pred p; setp.lt.s64 p, %3, 0; selp.b64 %0, %1, %2, p", SOURCES("l", i64))
}

#define FROM(mode, from, source) \
  H("cvt" mode ".u16." from " %0, %1", source) H("cvt" mode ".s16." from " %0, %1", source) \
  R("cvt" mode ".u32." from " %0, %1", source) R("cvt" mode ".s32." from " %0, %1", source) \
  L("cvt" mode ".u64." from " %0, %1", source) L("cvt" mode ".s64." from " %0, %1", source)
#define FROM_INTEGER(from, source) \
  FROM("", from, source) R("cvt.s8." from " %0, %1", source) R("cvt.u8." from " %0, %1", source) \
  TO_FLOAT(".rn", from, source) TO_FLOAT(".rz", from, source) TO_FLOAT(".rm", from, source)
#define TO_FLOAT(mode, from, source) \
  H("cvt" mode ".f16." from " %0, %1", source) R("cvt" mode ".f32." from " %0, %1", source) L("cvt" mode ".f64." from " %0, %1", source)
#define TO_WHOLE(mode) \
  FROM(mode, "f32", "r"(v.f32.a)) FROM(mode, "f64", "l"(v.f64.a)) R1("cvt" mode ".f32.f32", f32) L1("cvt" mode ".f64.f64", f64) \
  H1("cvt" mode ".f16.f16", f16) R("cvt" mode ".s32.f16 %0, %1", "h"(v.f16.a))
#define NARROW(mode) \
  H("cvt" mode ".f16.f32 %0, %1", "r"(v.f32.a)) H("cvt" mode ".bf16.f32 %0, %1", "r"(v.f32.a)) \
  H("cvt" mode ".f16.f64 %0, %1", "l"(v.f64.a)) R("cvt" mode ".f32.f64 %0, %1", "l"(v.f64.a))

__global__ void convert(case_results* out) {
  const operands v;
  FROM_INTEGER("s8", "h"(v.i16.a)) FROM_INTEGER("u8", "r"(v.i32.a)) FROM_INTEGER("s16", "h"(v.i16.a)) FROM_INTEGER("u16", "h"(v.i16.a))
  FROM_INTEGER("s32", "r"(v.i32.a)) FROM_INTEGER("u32", "r"(v.i32.a)) FROM_INTEGER("s64", "l"(v.i64.a)) FROM_INTEGER("u64", "l"(v.i64.a))
  R1("cvt.sat.u8.s32", i32) R1("cvt.sat.s8.u32", i32) R1("cvt.sat.u32.s32", i32) R("cvt.sat.s32.s64 %0, %1", "l"(v.i64.a)) L1("cvt.s64.s32", i64)
  TO_WHOLE(".rni") TO_WHOLE(".rzi") TO_WHOLE(".rmi") TO_WHOLE(".rpi") NARROW(".rn") NARROW(".rz") NARROW(".rm") NARROW(".rp")
  R1("cvt.rzi.u8.f32", f32) R1("cvt.rni.sat.s8.f32", f32) R1("cvt.rpi.ftz.s32.f32", f32) R1("cvt.sat.f32.f32", f32) R1("cvt.ftz.f32.f32", f32)
  L("cvt.f64.f32 %0, %1", "r"(v.f32.a)) L("cvt.ftz.f64.f32 %0, %1", "r"(v.f32.a)) R("cvt.rn.ftz.f32.f64 %0, %1", "l"(v.f64.a))
  R("cvt.f32.f16 %0, %1", "h"(v.f16.a)) R("cvt.f32.bf16 %0, %1", "h"(v.f16.a)) L("cvt.f64.f16 %0, %1", "h"(v.f16.a))
  H("cvt.rn.bf16.f64 %0, %1", "l"(v.f64.a)) R("cvt.rp.ftz.f32.f64 %0, %1", "l"(v.f64.a))
  H1("cvt.rn.bf16.f16", f16) H("cvt.rn.bf16.s32 %0, %1", "r"(v.i32.a)) R("cvt.rzi.s32.bf16 %0, %1", "h"(v.f16.a))
  R2("cvt.rn.f16x2.f32", f32) R2("cvt.rz.relu.bf16x2.f32", f32) H("cvt.rn.satfinite.f16.f32 %0, %1", "r"(v.f32.a))
  R1("cvt.rna.tf32.f32", f32) R1("cvt.rn.tf32.f32", f32)
  H("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2", SOURCES("r", f32)) H("cvt.rn.satfinite.e5m2x2.f16x2 %0, %1", "r"(v.pair.a))
  R("cvt.rn.f16x2.e4m3x2 %0, %1", "h"(v.i16.a)) R("cvt.rn.f16x2.e5m2x2 %0, %1", "h"(v.i16.a))
  R2("cvt.pack.sat.s16.s32", i32) R3("cvt.pack.sat.u8.s32.b32", i32)
}

// What memory holds after b is added to a.
#define ATOMIC(space, address, type, from) \
  R("st." space ".b32 [%3], %1; atom." space ".add." type " %0, [%3], %2; ld.volatile." space ".b32 %0, [%3]", \
    "r"(v.from.a), "r"(v.from.b), address)
#define ATOMICS(space, address) \
  ATOMIC(space, address, "f32", f32) ATOMIC(space, address, "noftz.f16x2", pair) ATOMIC(space, address, "noftz.bf16x2", pair)
#define FLUSHED(mode) \
  H("cvt" mode ".ftz.f16.f32 %0, %1", "r"(v.f32.a)) H("cvt" mode ".ftz.bf16.f32 %0, %1", "r"(v.f32.a)) \
  R("cvt" mode ".f32.bf16 %0, %1", "h"(v.f16.a)) R("cvt" mode ".ftz.f32.bf16 %0, %1", "h"(v.f16.a))
#define ANY_COUNT "r"(v.i32.a), "r"(v.i32.b)

__device__ uint4 global_words[all_threads];

__global__ void corners(case_results* out) {
  const operands v;
  __shared__ uint32_t shared_words[128];
  const uint32_t shared = __cvta_generic_to_shared(shared_words + threadIdx.x);
  const uint64_t global = __cvta_generic_to_global(global_words + case_thread());
  ATOMICS("shared", "r"(shared)) ATOMICS("global", "l"(global))
  FLUSHED(".rn") FLUSHED(".rz") FLUSHED(".rm") FLUSHED(".rp")
  R1("cvt.f32.f32", f32) L1("cvt.f64.f64", f64) H1("cvt.f16.f16", f16) H1("cvt.bf16.bf16", f16) R1("cvt.rna.satfinite.tf32.f32", f32)
  L("bfe.u64 %0, %1, %2, %3", "l"(v.i64.c), ANY_COUNT) L("bfe.s64 %0, %1, %2, %3", "l"(v.i64.c), ANY_COUNT)
  L("bfi.b64 %0, %1, %2, %3, %4", "l"(v.i64.c), "l"(~v.i64.a), ANY_COUNT)
  // Results that are sources too.
  L(".reg .f32 x, y; mov.b32 x, %1; mov.b32 y, %2; st.global.v2.f32 [%3], {x, x}; atom.global.add.v2.f32 {x, y}, [%3], {y, x};"
    "ld.volatile.global.b64 %0, [%3]", "r"(v.f32.a), "r"(v.f32.b), "l"(global))
  L(".reg .b32 x, y; mov.b32 x, %1; mov.b32 y, %2; mov.v2.b32 {x, y}, {y, x}; mov.b64 %0, {x, y}", SOURCES("r", i32))
  R(".reg .v4 .u32 w; .reg .v2 .u32 p; mov.v2.u32 p, {%1, %2}; st.global.v2.u32 [%3], p; st.global.u32 [%3+8], p.g;"
    "ld.global.v4.u32 w, [%3]; mad.lo.u32 %0, w.r, w.z, w.y", "r"(v.i32.a), "r"(v.i32.b), "l"(global))
  R("st.global.v4.u32 [%2], {1, %1, 3, 4}; ld.global.u32 %0, [%2 + 3*4 - (1<<3)]", "r"(v.i32.a), "l"(global))
}

#define INTEGER(text) L("add.u64 %0, %1, " text, "l"(v.i64.a))
#define REAL(text) L("mov.f64 %0, " text, "r"(0)) R("mov.f32 %0, " text, "r"(0))

__global__ void expressions(case_results* out) {
  const operands v;
  INTEGER("WARP_SZ-1") INTEGER("2*WARP_SZ + 010 + 0b11") INTEGER("1<<4 + 1") INTEGER("~3") INTEGER("-(2+3)*+4") INTEGER("7-2-1")
  INTEGER("-7/2") INTEGER("-7/2U") INTEGER("-7 %% 5") INTEGER("(7 %% -5) - 8 >> 1") INTEGER("-8>>1") INTEGER("~7>>1") INTEGER("(-8|0)>>1")
  INTEGER("(.s64)~7>>1") INTEGER("(.u64)-8>>1") INTEGER("0x8000000000000000>>1") INTEGER("(1<<64) + (1<<65)") INTEGER("-8>>64")
  INTEGER("(-1<0) + 2*(-1<0U) + 4*(3>=3) + 8*(2!=2) + 16*(1==1) + 32*(2<=1) + 64*(2>1)") INTEGER("1|6&3^8")
  INTEGER("!0 + 2*!5 + 4*(2&&3) + 8*(0||0)") INTEGER("0 ? 1 : 0 ? 2 : 3") INTEGER("(1 ? -8 : 0U)>>1") INTEGER("1.5 < 2.5")
  REAL("1.0+2.0") REAL("-1.0/3.0*(2.5-1e-3)") REAL("0d3FF8000000000000*.5")
}

#define APPROXIMATE(text) asm("{" text ";}" : "=f"(out[row++ * 16 + threadIdx.x]) : "f"(x), "f"(y));
#define APPROXIMATIONS(run) \
  run("rcp.approx.f32 %0, %1") run("rcp.approx.ftz.f32 %0, %1") run("sqrt.approx.f32 %0, %1") run("rsqrt.approx.f32 %0, %1") \
  run("lg2.approx.f32 %0, %1") run("ex2.approx.ftz.f32 %0, %1") run("tanh.approx.f32 %0, %1") run("sin.approx.f32 %0, %2") \
  run("cos.approx.f32 %0, %2") run("div.approx.f32 %0, %2, %1") run("div.full.f32 %0, %2, %1") \
  run(".reg .f64 t; cvt.f64.f32 t, %1; rcp.approx.ftz.f64 t, t; cvt.rn.f32.f64 %0, t") \
  run(".reg .f64 t; cvt.f64.f32 t, %1; rsqrt.approx.f64 t, t; cvt.rn.f32.f64 %0, t")

__constant__ float approximated[16] = {0, -0.0F, 1e-40F, 1e-20F, 0.001F, 0.3F, 1, -1, 1.5F, 2, -7.25F, 100, 1e38F, INFINITY, -INFINITY, NAN};

__global__ void approximate(float* out) {
  const float x = approximated[threadIdx.x], y = 0.37F * threadIdx.x - 2.9F;
  int row = 0;
  APPROXIMATIONS(APPROXIMATE)
}
// clang-format on

int main(int argc, char**) {
  const bool dumps = argc > 1;
  run_family("integer", integer, dumps);
  run_family("packed", packed, dumps);
  run_family("bits", bits, dumps);
  run_family("float", floating, dumps);
  run_family("half", half, dumps);
  run_family("compare", compare, dumps);
  run_family("convert", convert, dumps);
  run_family("corners", corners, dumps);
  run_family("expressions", expressions, dumps);
  if (dumps) return 0;
  float* results = random_array<float>(256, 1);
  approximate<<<1, 16>>>(results);
#define PRINT(text) print_approximately("approximate: " text, (results += 16) - 16, 16);
  APPROXIMATIONS(PRINT)
}
