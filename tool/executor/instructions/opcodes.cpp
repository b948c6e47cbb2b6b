#include "executor/instructions/opcodes.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "executor/instructions/instructions.hpp"

namespace warpmem::executor {
namespace {

struct opcode {
  std::string_view name;  // with the modifiers that must come first: "cp.async.bulk"
  lowering* lower;
  std::string_view types;      // separated by spaces
  std::string_view modifiers;  // likewise; a word in capitals stands for a group
};

// A plain array, since a kernel may be launched from an exit handler, after static objects have been destroyed.
using modifier_group = std::pair<std::string_view, std::string_view>;
constexpr modifier_group groups[] = {
    {"BITS", "b16 b32 b64"},
    {"BYTE", "b8 u8 s8"},
    {"CACHING",
     "nc ca cg cs lu cv wb wt L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate "
     "L2::evict_normal L2::evict_first L2::evict_last L2::evict_unchanged L2::64B L2::128B L2::256B L2::cache_hint"},
    {"COMPARISON", "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan"},
    {"FACTOR", "f16 bf16 tf32 e4m3 e5m2 s8 u8 b1"},
    {"FLOAT", "f32 f64"},
    {"HALF", "f16 f16x2 bf16 bf16x2"},
    {"INTEGER", "u16 s16 u32 s32 u64 s64"},
    {"MAP_FIELD",
     "global_address rank box_dim global_dim global_stride element_stride elemtype interleave_layout swizzle_mode "
     "fill_mode"},
    {"MMA_SHAPE", "m8n8k4 m8n8k16 m8n8k32 m8n8k128 m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 m16n8k128 m16n8k256"},
    {"ORDER", "weak volatile relaxed acquire release acq_rel sc mmio cta cluster gpu sys"},
    {"RANK", "1d 2d 3d 4d 5d"},
    {"REDUCTION", "add inc dec min max and or xor"},
    {"ROUNDING", "rn rz rm rp"},
    {"SHARED", "shared shared::cta shared::cluster"},
    {"SPACE", "global local const param param::entry param::func"},
    {"WMMA_SHAPE", "m16n16k16 m32n8k16 m8n32k16 m16n16k8 m8n8k4 m8n8k32 m8n8k128"},
};

// clang-format off
constexpr opcode table[] = {
    {"add", lower_integer_sum, "INTEGER", "sat cc"},
    {"sub", lower_integer_sum, "INTEGER", "sat cc"},
    {"addc", lower_integer_sum, "u32 s32 u64 s64", "cc"},
    {"subc", lower_integer_sum, "u32 s32 u64 s64", "cc"},
    {"mul", lower_integer_product, "INTEGER", "lo hi wide"},
    {"mad", lower_integer_product, "INTEGER", "lo hi wide sat cc"},
    {"madc", lower_integer_product, "u32 s32 u64 s64", "lo hi cc"},
    {"mul24", lower_integer_product, "u32 s32", "lo hi"},
    {"mad24", lower_integer_product, "u32 s32", "lo hi sat"},
    {"div", lower_integer_binary, "INTEGER", ""},
    {"rem", lower_integer_binary, "INTEGER", ""},
    {"min", lower_integer_binary, "INTEGER", "relu"},
    {"max", lower_integer_binary, "INTEGER", "relu"},
    {"abs", lower_integer_sign, "s16 s32 s64", ""},
    {"neg", lower_integer_sign, "s16 s32 s64", ""},
    {"sad", lower_sad, "INTEGER", ""},
    {"dp4a", lower_dot_product, "u32 s32", ""},
    {"dp2a", lower_dot_product, "u32 s32", "lo hi"},

    {"add", lower_packed_integer, "u16x2 s16x2", ""},
    {"min", lower_packed_integer, "u16x2 s16x2", "relu"},
    {"max", lower_packed_integer, "u16x2 s16x2", "relu"},
    {"vadd2", lower_video, "u32 s32", "sat add"},
    {"vadd4", lower_video, "u32 s32", "sat add"},
    {"vsub2", lower_video, "u32 s32", "sat add"},
    {"vsub4", lower_video, "u32 s32", "sat add"},
    {"vavrg2", lower_video, "u32 s32", "sat add"},
    {"vavrg4", lower_video, "u32 s32", "sat add"},
    {"vabsdiff2", lower_video, "u32 s32", "sat add"},
    {"vabsdiff4", lower_video, "u32 s32", "sat add"},
    {"vmin2", lower_video, "u32 s32", "sat add"},
    {"vmin4", lower_video, "u32 s32", "sat add"},
    {"vmax2", lower_video, "u32 s32", "sat add"},
    {"vmax4", lower_video, "u32 s32", "sat add"},
    {"vset2", lower_video, "u32 s32", "eq ne lt le gt ge add"},
    {"vset4", lower_video, "u32 s32", "eq ne lt le gt ge add"},
    {"vshl", lower_video_shift, "u32", "clamp add"},
    {"vshr", lower_video_shift, "u32", "clamp add"},

    {"and", lower_logic, "pred BITS", ""},
    {"or", lower_logic, "pred BITS", ""},
    {"xor", lower_logic, "pred BITS", ""},
    {"not", lower_logic, "pred BITS", ""},
    {"cnot", lower_cnot, "BITS", ""},
    {"lop3", lower_lop3, "b32", ""},
    {"shl", lower_shift, "BITS", ""},
    {"shr", lower_shift, "BITS INTEGER", ""},
    {"shf", lower_funnel_shift, "b32", "l r clamp wrap"},
    {"popc", lower_bit_count, "b32 b64", ""},
    {"clz", lower_bit_count, "b32 b64", ""},
    {"bfind", lower_bit_count, "u32 s32 u64 s64", "shiftamt"},
    {"brev", lower_brev, "b32 b64", ""},
    {"bfe", lower_bfe, "u32 s32 u64 s64", ""},
    {"bfi", lower_bfi, "b32 b64", ""},
    {"bmsk", lower_bmsk, "b32", "clamp wrap"},
    {"szext", lower_szext, "u32 s32", "clamp wrap"},
    {"fns", lower_fns, "b32", ""},
    {"prmt", lower_prmt, "b32", "f4e b4e rc8 ecl ecr rc16"},

    {"add", lower_float_arithmetic, "FLOAT", "ROUNDING ftz sat"},
    {"sub", lower_float_arithmetic, "FLOAT", "ROUNDING ftz sat"},
    {"mul", lower_float_arithmetic, "FLOAT", "ROUNDING ftz sat"},
    {"fma", lower_float_arithmetic, "FLOAT", "ROUNDING ftz sat"},
    {"mad", lower_float_arithmetic, "FLOAT", "ROUNDING ftz sat"},
    {"div", lower_float_arithmetic, "FLOAT", "ROUNDING approx full ftz"},
    {"rcp", lower_float_arithmetic, "FLOAT", "ROUNDING approx ftz"},
    {"sqrt", lower_float_arithmetic, "FLOAT", "ROUNDING approx ftz"},
    {"rsqrt", lower_float_arithmetic, "FLOAT", "approx ftz"},
    {"sin", lower_float_arithmetic, "f32", "approx ftz"},
    {"cos", lower_float_arithmetic, "f32", "approx ftz"},
    {"lg2", lower_float_arithmetic, "f32", "approx ftz"},
    {"ex2", lower_float_arithmetic, "f32", "approx ftz"},
    {"tanh", lower_float_arithmetic, "f32", "approx"},
    {"abs", lower_float_arithmetic, "FLOAT", "ftz"},
    {"neg", lower_float_arithmetic, "FLOAT", "ftz"},
    {"copysign", lower_float_arithmetic, "FLOAT", ""},
    {"min", lower_float_arithmetic, "FLOAT", "ftz NaN xorsign abs"},
    {"max", lower_float_arithmetic, "FLOAT", "ftz NaN xorsign abs"},
    {"testp", lower_testp, "FLOAT", "finite infinite number notanumber normal subnormal"},

    {"add", lower_half_arithmetic, "HALF", "rn ftz sat"},
    {"sub", lower_half_arithmetic, "HALF", "rn ftz sat"},
    {"mul", lower_half_arithmetic, "HALF", "rn ftz sat"},
    {"fma", lower_half_arithmetic, "HALF", "rn ftz sat relu"},
    {"abs", lower_half_arithmetic, "HALF", "ftz"},
    {"neg", lower_half_arithmetic, "HALF", "ftz"},
    {"min", lower_half_arithmetic, "HALF", "ftz NaN xorsign abs"},
    {"max", lower_half_arithmetic, "HALF", "ftz NaN xorsign abs"},
    {"ex2", lower_half_arithmetic, "HALF", "approx ftz"},
    {"tanh", lower_half_arithmetic, "HALF", "approx"},

    {"setp", lower_setp, "BITS INTEGER FLOAT HALF", "COMPARISON and or xor ftz"},
    {"set", lower_set, "BITS INTEGER FLOAT HALF", "COMPARISON and or xor ftz"},
    {"selp", lower_selp, "BITS INTEGER FLOAT", ""},
    {"slct", lower_slct, "BITS INTEGER FLOAT", "ftz"},

    {"mov", lower_mov, "pred BITS b128 INTEGER FLOAT HALF", "v2 v4"},
    {"cvt.pack", lower_cvt_pack, "u8 s8 u16 s16 s32 b32", "sat"},
    {"cvt", lower_cvt, "u8 s8 INTEGER FLOAT HALF tf32 e4m3x2 e5m2x2", "ROUNDING rna rni rzi rmi rpi ftz sat relu satfinite"},
    {"cvta", lower_cvta, "u64", "to SPACE SHARED"},
    {"isspacep", lower_isspacep, "", "SPACE SHARED"},
    {"mapa", lower_mapa, "u32 u64", "shared::cluster"},

    {"ld", lower_load, "BYTE BITS b128 INTEGER FLOAT", "SPACE SHARED ORDER CACHING v2 v4"},
    {"ldu", lower_load, "BYTE BITS b128 INTEGER FLOAT", "global v2 v4"},
    {"st", lower_store, "BYTE BITS b128 INTEGER FLOAT", "SPACE SHARED ORDER CACHING v2 v4"},
    {"atom", lower_atomic, "BITS b128 INTEGER FLOAT HALF", "global SHARED ORDER add inc dec min max and or xor exch cas noftz L2::cache_hint v2 v4 v8"},
    {"red", lower_atomic, "BITS INTEGER FLOAT HALF", "global SHARED ORDER add inc dec min max and or xor noftz L2::cache_hint v2 v4 v8"},
    {"tex.1d.v4", lower_tex, "u32 s32 f32", ""},
    {"prefetch", lower_hint, "", "global local const param tensormap L1 L2 CACHING"},
    {"prefetchu", lower_ignored, "", "L1"},
    {"applypriority", lower_hint, "", "global L2::evict_normal"},
    {"discard", lower_hint, "", "global L2"},
    {"createpolicy", lower_createpolicy, "b64", "fractional range cvt global L2 CACHING"},
    {"membar", lower_fence, "", "cta gl sys proxy alias"},
    {"fence", lower_fence, "", "ORDER SHARED proxy alias async global mbarrier_init tensormap::generic"},

    {"cp.async.commit_group", lower_copy_group, "", ""},
    {"cp.async.wait_group", lower_copy_group, "", ""},
    {"cp.async.wait_all", lower_copy_group, "", ""},
    {"cp.async.mbarrier.arrive", lower_copy_arrive, "b64", "noinc SHARED"},
    {"cp.async.bulk.commit_group", lower_copy_group, "", ""},
    {"cp.async.bulk.wait_group", lower_copy_group, "", "read"},
    {"cp.async.bulk.prefetch.tensor", lower_tensor_copy, "", "RANK tile L2 global L2::cache_hint"},
    {"cp.async.bulk.tensor", lower_tensor_copy, "", "RANK tile SHARED global mbarrier::complete_tx::bytes bulk_group L2::cache_hint"},
    {"cp.reduce.async.bulk.tensor", lower_tensor_copy, "", "RANK tile global shared::cta REDUCTION bulk_group L2::cache_hint"},
    {"cp.reduce.async.bulk", lower_bulk_copy, "b32 b64 u32 s32 u64 s64 f16 bf16 FLOAT", "global shared::cta REDUCTION noftz bulk_group L2::cache_hint"},
    {"tensormap.replace", lower_tensor_map_replace, "b32 b64", "tile MAP_FIELD global shared::cta b1024"},
    {"tensormap.cp_fenceproxy", lower_tensor_map_copy, "", "global shared::cta tensormap::generic ORDER sync aligned"},
    {"cp.async.bulk.prefetch", lower_hint, "", "L2 global L2::cache_hint"},
    {"cp.async.bulk", lower_bulk_copy, "", "SHARED global mbarrier::complete_tx::bytes bulk_group L2::cache_hint"},
    {"cp.async", lower_async_copy, "", "SHARED global CACHING"},
    {"mbarrier.init", lower_mbarrier, "b64", "SHARED"},
    {"mbarrier.inval", lower_mbarrier, "b64", "SHARED"},
    {"mbarrier.expect_tx", lower_mbarrier, "b64", "SHARED ORDER"},
    {"mbarrier.complete_tx", lower_mbarrier, "b64", "SHARED ORDER"},
    {"mbarrier.arrive", lower_mbarrier, "b64", "SHARED ORDER expect_tx noComplete"},
    {"mbarrier.arrive_drop", lower_mbarrier, "b64", "SHARED ORDER expect_tx noComplete"},
    {"mbarrier.test_wait", lower_mbarrier_wait, "b64", "SHARED ORDER parity"},
    {"mbarrier.try_wait", lower_mbarrier_wait, "b64", "SHARED ORDER parity"},
    {"mbarrier.pending_count", lower_mbarrier_pending_count, "b64", ""},

    {"ldmatrix", lower_matrix_rows, "b16", "sync aligned m8n8 x1 x2 x4 trans shared shared::cta"},
    {"stmatrix", lower_matrix_rows, "b16", "sync aligned m8n8 x1 x2 x4 trans shared shared::cta"},
    {"movmatrix", lower_movmatrix, "b16", "sync aligned m8n8 trans"},
    {"mma", lower_mma, "FACTOR s4 u4 s32 FLOAT", "sync aligned MMA_SHAPE row col ROUNDING satfinite and xor popc"},
    {"wmma.load", lower_wmma_move, "FACTOR s4 u4 s32 FLOAT", "a b c sync aligned WMMA_SHAPE row col global shared shared::cta"},
    {"wmma.store.d", lower_wmma_move, "f16 s32 FLOAT", "sync aligned WMMA_SHAPE row col global shared shared::cta"},
    {"wmma.mma", lower_mma, "FACTOR s4 u4 s32 FLOAT", "sync aligned WMMA_SHAPE row col ROUNDING satfinite and xor popc"},
    {"wgmma.mma_async", lower_wgmma, "FACTOR s32 f32", "sync aligned m64nNk8 m64nNk16 m64nNk32 m64nNk256 satfinite and popc"},
    {"wgmma.fence", lower_wgmma_group, "", "sync aligned"},
    {"wgmma.commit_group", lower_wgmma_group, "", "sync aligned"},
    {"wgmma.wait_group", lower_wgmma_group, "", "sync aligned"},
    {"setmaxnreg", lower_ignored, "u32", "inc dec sync aligned"},

    {"bar.warp.sync", lower_collective, "", ""},
    {"bar", lower_barrier, "u32 pred", "cta sync arrive red popc and or"},
    {"barrier", lower_barrier, "u32 pred", "cta sync arrive red popc and or aligned"},
    {"shfl", lower_collective, "b32", "sync up down bfly idx"},
    {"vote", lower_collective, "pred b32", "sync all any uni ballot"},
    {"match", lower_collective, "b32 b64", "any all sync"},
    {"redux", lower_collective, "u32 s32 b32", "sync add min max and or xor"},
    {"elect.sync", lower_collective, "", ""},
    {"activemask", lower_activemask, "b32", ""},

    {"bra", lower_branch, "", "uni"},
    {"brx.idx", lower_branch, "", "uni"},
    {"call", lower_call, "", "uni"},
    {"alloca", lower_stack, "u64", ""},
    {"stacksave", lower_stack, "u64", ""},
    {"stackrestore", lower_stack, "u64", ""},
    {"ret", lower_stop, "", "uni"},
    {"exit", lower_stop, "", ""},
    {"trap", lower_stop, "", ""},
    {"brkpt", lower_stop, "", ""},
    {"nanosleep", lower_nanosleep, "u32", ""},
    {"griddepcontrol", lower_ignored, "", "launch_dependents wait"},
    {"pmevent", lower_ignored, "", "mask"},
};
// clang-format on

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> words;
  std::istringstream in{std::string(text)};
  for (std::string word; std::getline(in, word, separator);) words.push_back(word);
  return words;
}

struct pattern {
  const opcode* row = nullptr;
  std::vector<std::string> leading;
  std::set<std::string> allowed;
};

std::multimap<std::string, pattern> make_patterns() {
  std::multimap<std::string, pattern> patterns;
  for (const opcode& row : table) {
    const std::vector<std::string> name = split(row.name, '.');
    pattern made{&row, {name.begin() + 1, name.end()}, {}};
    for (const std::string_view list : {row.types, row.modifiers}) {
      for (const std::string& word : split(list, ' ')) {
        const auto* group = std::ranges::find(groups, word, &modifier_group::first);
        for (const std::string& each : split(group != std::end(groups) ? group->second : word, ' ')) {
          made.allowed.insert(each);
        }
      }
    }
    patterns.emplace(name[0], std::move(made));
  }
  return patterns;
}

// The shapes of wgmma are listed with N for their number of columns.
std::string with_any_width(const std::string& modifier) {
  const std::size_t depth = modifier.find('k');
  return modifier.starts_with("m64n") && depth != std::string::npos ? "m64nN" + modifier.substr(depth) : modifier;
}

// That of the first row that covers the instruction, or null.
lowering* find_lowering(const ptx::instruction& source) {
  // Never destroyed, since a program may launch a kernel from a destructor of its own at exit.
  static const auto& patterns = *new auto(make_patterns());
  const auto [first, last] = patterns.equal_range(source.opcode);
  for (auto each = first; each != last; ++each) {
    const pattern& candidate = each->second;
    const auto [unmatched, rest] = std::ranges::mismatch(candidate.leading, source.modifiers);
    if (unmatched == candidate.leading.end() && std::all_of(rest, source.modifiers.end(), [&](const std::string& word) {
          return candidate.allowed.contains(with_any_width(word));
        })) {
      return candidate.row->lower;
    }
  }
  return nullptr;
}

}  // namespace

constexpr instruction_set supported_instructions{find_lowering, lower_special_register};

std::string describe_opcodes() {
  std::ostringstream page;
  page << "# Supported PTX instructions\n\n"
          "This page is generated from the table in `tool/executor/instructions/opcodes.cpp`. An instruction runs\n"
          "if one row lists its name and all of its types and modifiers. Any other stops the program with status 122\n"
          "when it is reached. A word in capitals is a group from the second table, and N is a\n"
          "multiple of 8 up to 256.\n\n"
          "| Instruction | Types | Modifiers |\n| --- | --- | --- |\n";
  for (const opcode& row : table) page << "| `" << row.name << "` | " << row.types << " | " << row.modifiers << " |\n";
  page << "\n| Group | Members |\n| --- | --- |\n";
  for (const auto& [name, members] : groups) page << "| " << name << " | " << members << " |\n";
  return page.str();
}

}  // namespace warpmem::executor
