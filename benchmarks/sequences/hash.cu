// The jobs of the one-multiply step, compiled once for all the columns that use them.
#include "sequences/jobs.cuh"

namespace bench {
namespace {

template <bool Writes, class Step>
void hash_job(const std::string& name, const column& rows, Step step) {
  std::vector<contender> more;
  if (rows.equal != 0) {
    const auto equal_rows = warpmem::uniform(rows.values, rows.equal);
    more.push_back({"as uniform", library_call<Writes>(rows, equal_rows, hash_step::basis, step)});
  }
  step_job<Writes>(name, rows, hash_step::basis, hash_step{}, step, more);
}

}  // namespace

void hash_jobs(const job_names& names, const column& rows) {
  hash_job<false>(names.fold, rows, hash_step{});
  hash_job<true>(names.transduce, rows, emitting<hash_step>{});
}

}  // namespace bench
