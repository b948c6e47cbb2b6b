// The call `scatter`: directly, or in passes.
#pragma once

#include <warpmem/detail/move/launch.cuh>
#include <warpmem/detail/scatter/kernels.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A scatter that may have scratch memory. A first kernel looks at the indices, and each later one at what it found.
template <class In, class Indices, class Out>
class scatter_call : indexed_move<move_kind::scatter, In, Indices, Out> {
  using base = indexed_move<move_kind::scatter, In, Indices, Out>;
  using value = typename base::value;
  using index = typename base::index;
  static constexpr unsigned threads = passes_tuning::threads, per_block = threads * passes_tuning::in_flight;
  static constexpr bool may_bin =
      !base::of_rows && sizeof(value) % 4 == 0 && sizeof(value) <= passes_tuning::max_binned_record;
  static constexpr bool may_invert = base::of_rows || sizeof(value) > passes_tuning::max_binned_record;

 public:
  scatter_call(In in, Indices indices, Out out, const passes_tuning& tuning = {})
      : base(in, indices, out), tuning_(tuning) {
    const layout &from = this->from, &to = this->to;
    if (!this->valid) return;
    plan_ = plan_scatter(
        {from.count, to.count, to.row_bytes(), may_bin && (address_of(from.data) | address_of(to.data)) % 4 == 0,
         (address_of(to.data) | to.pitch | to.row_bytes()) % tuning.sector == 0},
        tuning);
  }

  size_t scratch_bytes() const { return plan_.scratch_bytes; }

  cudaError_t run(options how) const {
    const layout scratch = used_scratch(how, scratch_bytes());
    if (!this->valid || !scratch.valid || overlap(scratch, this->from) || overlap(scratch, this->to) ||
        overlap(scratch, this->chosen)) {
      return cudaErrorInvalidValue;
    }
    if (scratch.size() == 0) return this->move(this->from.count, how.stream);
    return with_scratch(how, scratch_bytes(), [&](char* memory) { return run_passes(memory, how.stream); });
  }

 private:
  cudaError_t run_passes([[maybe_unused]] char* memory, [[maybe_unused]] cudaStream_t stream) const {
    if constexpr (may_bin || may_invert) {
      const size_t rows = this->from.count, targets = this->to.count;
      const scatter_indices<index> indices{reinterpret_cast<const index*>(this->chosen.data), rows, targets};
      auto* const counters = reinterpret_cast<unsigned*>(memory);
      auto* const table = reinterpret_cast<unsigned*>(memory + plan_.table);
      const scatter_route route{counters, tuning_.min_pages, may_invert ? table : nullptr, rows};
      WARPMEM_TRY(cudaMemsetAsync(counters, 0, plan_.table, stream));
      WARPMEM_TRY(launch(count_pages_kernel<index>, {passes_tuning::sampled_runs, threads}, stream, indices,
                         this->to.pitch, counters));
      if constexpr (may_bin) {
        using shape = bins<value>;
        const shape all{table, counters + 1, plan_.bin_shift, targets};
        auto* const out = reinterpret_cast<unsigned*>(this->to.data);
        WARPMEM_TRY(launch(bin_kernel<value, index>,
                           {ceil_div(rows, shape::tile), threads, shape::tile * shape::entry_words * sizeof(unsigned)},
                           stream, reinterpret_cast<const unsigned*>(this->from.data), indices, route, all, out));
        WARPMEM_TRY(launch(empty_bins_kernel<value>, {ceil_div(targets * shape::record_words, per_block), threads},
                           stream, route, all, out));
      } else {
        WARPMEM_TRY(cudaMemsetAsync(table, 0xff, targets * sizeof(unsigned), stream));
        const size_t blocks = ceil_div(rows, threads * passes_tuning::inverted_together);
        WARPMEM_TRY(launch(invert_kernel<index>, {blocks * plan_.windows, threads}, stream, indices, route, table,
                           static_cast<unsigned>(blocks), static_cast<unsigned>(ceil_div(targets, plan_.windows))));
      }
      return this->template move<move_kind::routed>(may_bin ? rows : max(rows, targets), stream, route);
    } else {
      return cudaErrorInvalidValue;
    }
  }

  passes_tuning tuning_;
  scatter_plan plan_;
};

struct scatter_function {
  template <class In, class Indices, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Indices indices, Out out, cudaStream_t stream = nullptr) const {
    if constexpr (check_move<In, Out>() && check_indices<Indices>()) {
      const indexed_move<move_kind::scatter, In, Indices, Out> arrays(in, indices, out);
      return arrays.valid ? arrays.move(arrays.chosen.size(), stream) : cudaErrorInvalidValue;
    } else {
      return cudaErrorInvalidValue;
    }
  }

  template <class In, class Indices, class Out>
  [[nodiscard]] cudaError_t operator()(In in, Indices indices, Out out, options how) const {
    return call(in, indices, out).run(how);
  }

  template <class In, class Indices, class Out>
  [[nodiscard]] size_t scratch_bytes(In in, Indices indices, Out out, stream_or_options = {}) const {
    return call(in, indices, out).scratch_bytes();
  }

 private:
  template <class In, class Indices, class Out>
  static auto call(In in, Indices indices, Out out) {
    if constexpr (check_move<In, Out>() && check_indices<Indices>()) {
      return scatter_call<In, Indices, Out>(in, indices, out);
    } else {
      return refused_call{};
    }
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
