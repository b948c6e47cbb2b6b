// The two callbacks of a DLPack capsule. They cannot be Python's, since they may run while an exception is raised, on
// another thread, or after Python has ended.
#include <cstdint>

// These belong to Python's stable ABI, so one wheel serves every version.
extern "C" {
int Py_IsInitialized();
int PyGILState_Ensure();
void PyGILState_Release(int);
void Py_DecRef(void*);
int PyCapsule_IsValid(void*, const char*);
void* PyCapsule_GetPointer(void*, const char*);
}

namespace {

struct managed_tensor {
  std::uint64_t tensor[6];
  void* owner;  // a reference to the Python object that holds this struct and the memory
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void warpmem_delete_tensor(void* tensor) {
  if (Py_IsInitialized() == 0) return;
  const int lock = PyGILState_Ensure();
  Py_DecRef(static_cast<managed_tensor*>(tensor)->owner);
  PyGILState_Release(lock);
}

// A consumer renames the capsule, and then deletes the tensor itself.
void warpmem_destroy_capsule(void* capsule) {
  if (PyCapsule_IsValid(capsule, "dltensor") != 0) warpmem_delete_tensor(PyCapsule_GetPointer(capsule, "dltensor"));
}
}
#pragma GCC visibility pop
