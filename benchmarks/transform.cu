// transform over record sizes, offsets and array sizes, beside a plain kernel and CUB.
#include "transform_job.cuh"

namespace bench {
namespace {

template <class T>
void offset_job(size_t from, size_t to) {
  transform_job<T>(
      "offset/" + std::to_string(sizeof(T)) + " from " + std::to_string(from) + " to " + std::to_string(to),
      settings().bytes, from, to);
}

template <int From, int To>
void resize_job() {
  transform_job<record_of<From>, record_of<To>>("resize/" + std::to_string(From) + " to " + std::to_string(To),
                                                settings().bytes);
}

template <int Size>
void small_jobs() {
  for (const size_t kib : {64, 256, 1024, 4096, 16384}) {
    const std::string job = "small/" + std::to_string(Size) + " in " + std::to_string(kib) + " KiB";
    if (kib << 10 < settings().bytes) transform_job<record_of<Size>>(job, kib << 10);
  }
}

const suite jobs(0, [] {
  size_jobs<1, 3, 4, 7, 12, 24, 36, 50, 64, 127, 128, 236, 256>("transform");
  offset_job<record_of<1>>(1, 3);
  offset_job<record_of<3>>(5, 2);
  offset_job<record_of<4>>(4, 8);
  offset_job<record_of<50>>(84, 1);
  offset_job<record_of<64>>(4, 12);
  offset_job<record_of<128>>(16, 48);
  offset_job<record_of<256>>(8, 4);
  resize_job<3, 1>();
  resize_job<1, 4>();
  resize_job<64, 4>();
  resize_job<12, 50>();
  small_jobs<1>();
  small_jobs<3>();
  small_jobs<4>();
  small_jobs<12>();
  small_jobs<24>();
  small_jobs<36>();
});

}  // namespace
}  // namespace bench
