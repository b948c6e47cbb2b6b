// Objects that a program ties to a graph's lifetime. A graph keeps its references for good, so such an object's
// destructor never runs early, and may never run.
#include "core/handles.hpp"
#include "driver/api.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

struct user_object {
  void* data = nullptr;
  CUhostFn destroy = nullptr;
  std::int64_t references = 0;
};

using user_object_table = core::handle_table<CUuserObject, user_object>;

CUresult add_references(CUuserObject handle, std::int64_t count) {
  user_object ended;
  const CUresult status = without_context([&] {
    user_object* found = core::global<user_object_table>().find(handle);
    if (found == nullptr || found->references + count < 0) return cudaErrorInvalidValue;
    found->references += count;
    if (found->references != 0) return cudaSuccess;
    ended = *found;
    return core::global<user_object_table>().remove(handle);
  });
  // Outside core's lock, since it may wait for another thread.
  if (ended.destroy != nullptr) ended.destroy(ended.data);
  return status;
}

}  // namespace

CUresult cuUserObjectCreate(CUuserObject* made, void* data, CUhostFn destroy, unsigned references, unsigned flags) {
  if (references == 0 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) return CUDA_ERROR_INVALID_VALUE;
  return without_context(
      [&] { return give(made, core::global<user_object_table>().add({data, destroy, references})); });
}

CUresult cuUserObjectRetain(CUuserObject object, unsigned count) { return add_references(object, count); }

CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  return add_references(object, -std::int64_t{count});
}

CUresult cuGraphRetainUserObject(CUgraph, CUuserObject object, unsigned count, unsigned flags) {
  return add_references(object, flags == CU_GRAPH_USER_OBJECT_MOVE ? 0 : count);
}

// An executable graph may still need it.
CUresult cuGraphReleaseUserObject(CUgraph, CUuserObject object, unsigned) { return add_references(object, 0); }
