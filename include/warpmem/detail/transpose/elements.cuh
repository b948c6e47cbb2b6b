// The kernel of a `transpose` of small elements. A block copies a tile to shared memory, turns it into a second tile
// there, and copies that out. Both keep their rows' alignment, so global memory sees only whole words.
#pragma once

#include <warpmem/detail/memory/record_word.cuh>
#include <warpmem/detail/memory/staging.cuh>
#include <warpmem/detail/table/stage.cuh>
#include <warpmem/detail/transpose/element_plan.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct element_transpose {
  raw_rows in, out;
  byte_range readable;
  size_t rows, columns;  // of the input
  element_schedule schedule;
};

template <int Size>
class transposed_tile {
  static constexpr unsigned threads = transpose_tuning::threads;

 public:
  WARPMEM_DEVICE explicit transposed_tile(const element_transpose& job) : job_(job), plan_(job.schedule) {
    // Blocks go down a band of tiles and then across, so that both arrays are visited in long runs.
    const unsigned band = blockIdx.x / (plan_.band * plan_.tiles_across),
                   rest = blockIdx.x % (plan_.band * plan_.tiles_across);
    const unsigned height = min(plan_.band, plan_.tiles_down - band * plan_.band);
    const size_t row = size_t{band * plan_.band + rest % height} * plan_.rows,
                 column = size_t{rest / height} * plan_.columns;
    is_first_ = row == 0;
    is_last_ = job.rows - row <= plan_.rows;
    halo_ = is_first_ ? 0 : plan_.halo;
    rows_ = halo_ + static_cast<unsigned>(min<size_t>(job.rows - row, plan_.rows));
    columns_ = static_cast<unsigned>(min<size_t>(job.columns - column, plan_.columns));
    from_ = job.in.data + (row - halo_) * job.in.pitch + column * Size;
    to_ = job.out.data + column * job.out.pitch + (row - halo_) * Size;
    in_ = dynamic_shared() + misalignment(from_, 16);
    out_ = dynamic_shared() + plan_.in_bytes + misalignment(to_, 16);
  }

  template <cache_mark Mark>
  WARPMEM_DEVICE void load() const {
    if (plan_.flat_in) {
      load_range<Mark>({threadIdx.x, threads}, in_, from_, rows_ * columns_ * Size, job_.readable);
    } else {
      for_words(rows_, plan_.in_words, plan_.per_in_row, [&](unsigned row, int word) {
        const char* const start = from_ + row * job_.in.pitch;
        const int at = word * 16 - misalignment(start, 16);
        char* const buffer = in_ + row * plan_.in_stride;
        if (at >= static_cast<int>(columns_ * Size)) return;
        if (start + at >= job_.readable.begin && start + at + 16 <= job_.readable.end) {
          copy_word_async<Mark>(buffer + at, start + at);
        } else {
          copy_bytes(buffer + max(at, 0), start + max(at, 0), min<int>(at + 16, columns_ * Size) - max(at, 0));
        }
      });
    }
    wait_for_words();
  }

  // Adjacent threads take adjacent columns at about one row, and so read from different banks.
  template <class Words>
  WARPMEM_DEVICE void turn(Words words) const {
    if (plan_.tiny_out) return turn_as_one_range(words);
    const unsigned group = plan_.per_group.divide(threadIdx.x);
    if (group >= plan_.groups) return;
    for (unsigned column = threadIdx.x - group * plan_.group_size; column < columns_; column += plan_.group_size) {
      const word_range own = bytes_of_column(column);
      char* const to = out_ + column * plan_.out_stride;
      const char* const top = in_ + column * Size;
#pragma unroll 2
      for (int at = group * words.word - misalignment(to, words.word); at < own.last; at += plan_.groups * words.word) {
        words.store(to, at, own.first, own.last, [&](unsigned row) { return top + row * plan_.in_stride; });
      }
    }
  }

  template <cache_mark Mark>
  WARPMEM_DEVICE void store() const {
    if (plan_.flat_out) return store_range<Mark>({threadIdx.x, threads}, to_, out_, rows_ * columns_ * Size);
    for_words(columns_, plan_.out_words, plan_.per_out_row, [&](unsigned column, int word) {
      const word_range own = bytes_of_column(column);
      char* const start = to_ + column * job_.out.pitch;
      const int at = own.first - misalignment(start + own.first, 16) + word * 16;
      if (at >= own.last) return;
      const words<4> value = access<>{}.load<16>(out_ + column * plan_.out_stride + at);
      if (at >= own.first && at + 16 <= own.last) {
        access<Mark>{}.template store<16>(start + at, value);
      } else {
        store_partial(start + at, value, max(own.first - at, 0), min(own.last - at, 16), access<Mark>{});
      }
    });
  }

 private:
  // For output rows so short that most words hold several.
  template <class Words>
  WARPMEM_DEVICE void turn_as_one_range(Words words) const {
    const int bytes = rows_ * columns_ * Size;
    for (int at = threadIdx.x * words.word - misalignment(out_, words.word); at < bytes; at += threads * words.word) {
      words.store(out_, at, 0, bytes, [&](unsigned element) {
        const unsigned column = plan_.per_column.divide(element);
        return in_ + (element - column * rows_) * plan_.in_stride + column * Size;
      });
    }
  }

  template <class Visit>
  static WARPMEM_DEVICE void for_words(unsigned rows, unsigned words, small_divisor per_row, Visit visit) {
#pragma unroll 2
    for (unsigned item = threadIdx.x; item < rows * words; item += threads) {
      const unsigned row = per_row.divide(item);
      visit(row, static_cast<int>(item - row * words));
    }
  }

  // The bytes of a column that this tile writes. Tiles meet on a sector of the output, which the halo's rows reach.
  WARPMEM_DEVICE word_range bytes_of_column(unsigned column) const {
    const unsigned early = misalignment(to_ + column * job_.out.pitch + halo_ * Size, transpose_tuning::sector);
    return {static_cast<int>(is_first_ ? 0 : halo_ * Size - early),
            static_cast<int>(rows_ * Size - (is_last_ ? 0 : early))};
  }

  const element_transpose& job_;
  const element_schedule& plan_;
  const char* from_;
  char *to_, *in_, *out_;
  unsigned rows_, columns_, halo_;
  bool is_first_, is_last_;
};

template <int Size, int Align, cache_mark InMark, cache_mark OutMark>
__global__ void __launch_bounds__(transpose_tuning::threads)
    element_transpose_kernel(const __grid_constant__ element_transpose job) {
  const transposed_tile<Size> tile(job);
  tile.template load<InMark>();
  __syncthreads();
  with_record_words<Size, Align>(address_of(job.in.data) | address_of(job.out.data) | job.in.pitch | job.out.pitch,
                                 [&](auto words) { tile.turn(words); });
  __syncthreads();
  tile.template store<OutMark>();
}

}  // namespace detail
WARPMEM_NAMESPACE_END
