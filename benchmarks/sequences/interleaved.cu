// fold and transduce over interleaved rows, and the conversions.
#include "sequences/jobs.cuh"

namespace bench {
namespace {

// What it costs to keep rows interleaved, and what that buys.
void interleaved_job(size_t length) {
  const size_t rows = settings().bytes / length, size = warpmem::interleaved_size<byte>(length, rows);
  const std::string name = std::to_string(length);
  if (!wanted("interleaved/fold " + name) && !wanted("interleaved/transduce " + name) &&
      !wanted("interleaved/convert " + name))
    return;
  const auto plain = warpmem::uniform(array<const byte>(buffer::in, rows * length), length);
  const auto woven = warpmem::interleaved(array<byte>(buffer::extra, size), length, rows);
  const auto out = array<byte>(buffer::out, rows * length);
  const auto results = array<unsigned>(buffer::out, rows);
  check(warpmem::interleave(plain, woven, stream()));
  compare("interleaved/convert " + name, 2.0 * out.size(), bytes_of(out),
          {{"copy", [=] { check(warpmem::copy(plain, out, stream())); }},
           {"interleave", [=] { check(warpmem::interleave(plain, woven, stream())); }, false},
           {"deinterleave", [=] { check(warpmem::deinterleave(woven, out, stream())); }}});
  compare("interleaved/fold " + name, out.size() + results.size_bytes(), bytes_of(results),
          {{"uniform", [=] { check(warpmem::fold(plain, hash_step::basis, hash_step{}, results, stream())); }},
           {"interleaved", [=] { check(warpmem::fold(woven, hash_step::basis, hash_step{}, results, stream())); }}});
  compare(
      "interleaved/transduce " + name, 2.0 * out.size(), bytes_of(out),
      {{"uniform", [=] { check(warpmem::transduce(plain, hash_step::basis, emitting<hash_step>{}, out, stream())); }},
       {"interleaved",
        [=] {
          check(warpmem::transduce(woven, hash_step::basis, emitting<hash_step>{}, array<byte>(buffer::out, size),
                                   stream()));
        },
        false}});
}

const suite jobs(sequence_suites + 6, [] {
  for (const size_t length : {100, 1024, 32768}) interleaved_job(length);
});

}  // namespace
}  // namespace bench
