// The lowering functions that the opcode table names, by the file that defines them.
#pragma once

#include "executor/lowering/builder.hpp"

namespace warpmem::executor {

// integer.cpp
lowering lower_integer_sum, lower_integer_product, lower_integer_binary, lower_integer_sign, lower_sad;
// packed_integer.cpp
lowering lower_dot_product, lower_packed_integer, lower_video, lower_video_shift;
// bits.cpp
lowering lower_logic, lower_cnot, lower_lop3, lower_shift, lower_funnel_shift, lower_bit_count, lower_brev, lower_bfe,
    lower_bfi, lower_bmsk, lower_szext, lower_fns, lower_prmt;
// float.cpp
lowering lower_float_arithmetic, lower_testp;
slot flush_subnormal(builder& b, slot value);  // of an f32
// What .xorsign.abs adds to min and max: before, for each source, and after.
slot without_sign(builder& b, slot value, data_type of);
void emit_xorsign(builder& b, slot result, slot extreme, slot first, slot second, data_type of);
const op* saturate_float(warp& w, const op& o, lane_mask lanes);
// half.cpp
lowering lower_half_arithmetic;
slot half_to_float(builder& b, slot value, data_type of, unsigned element);  // honours .ftz
// compare.cpp
lowering lower_setp, lower_set, lower_selp, lower_slct;
// move.cpp
lowering lower_mov, lower_cvta, lower_isspacep, lower_mapa;
// convert.cpp
lowering lower_cvt, lower_cvt_pack;
// special_registers.cpp
std::optional<slot> lower_special_register(builder& b, const std::string& name, data_type as);
// load_store.cpp
lowering lower_load, lower_store, lower_fence;
// hints.cpp
lowering lower_ignored, lower_hint, lower_createpolicy;
// atomic.cpp
lowering lower_atomic;
// `operation` counts through add, inc, dec, min, max, and, or and xor.
std::uint64_t atomic_integer(int operation, data_type of, std::uint64_t old, std::uint64_t value);
// texture.cpp
lowering lower_tex;
// async_copy.cpp
lowering lower_async_copy, lower_bulk_copy, lower_copy_group, lower_copy_arrive, lower_mbarrier, lower_mbarrier_wait,
    lower_mbarrier_pending_count;
slot address_in_register(builder& b, const address_operand& at);
slot address_in_register(builder& b, std::size_t position, ptx::state_space space);
// tensor_copy.cpp
lowering lower_tensor_copy;
// tensor_map_updates.cpp
lowering lower_tensor_map_replace, lower_tensor_map_copy;
// matrix_moves.cpp
lowering lower_matrix_rows, lower_movmatrix, lower_wmma_move;
// mma.cpp
lowering lower_mma;
struct product_form;
struct product_shape;
// All but its layouts, from the types of D, A, B and C. Single bits become bytes, which shortens the shape.
product_form form_of_product(const builder& b, product_shape& shape, const std::array<data_type, 4>& types);
void notify_product(warp& w, const product_event& event);
// wgmma.cpp
lowering lower_wgmma, lower_wgmma_group;
// synchronize.cpp
lowering lower_barrier, lower_collective, lower_activemask;
// control.cpp
lowering lower_branch, lower_call, lower_stack, lower_stop, lower_nanosleep;
// system_calls.cpp: the handler for a call of vprintf, malloc and the like, or null.
handler find_system_call(builder& b, const std::string& name);

}  // namespace warpmem::executor
