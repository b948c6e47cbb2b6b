// The driver's linker. Its result is the inputs' PTX side by side, which the executor links when it is loaded.
#include "core/handles.hpp"
#include "core/libraries.hpp"
#include "driver/jit_log.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

struct link_in_progress {
  jit_log log;
  sass::device_code code{};
  std::string image{};
};

using link_table = core::handle_table<CUlinkState, link_in_progress>;

template <class Body>
CUresult with_link(CUlinkState handle, const Body& body) {
  return without_context([&] {
    link_in_progress* found = core::global<link_table>().find(handle);
    return found != nullptr ? found->log.record([&] { return body(*found); }) : cudaErrorInvalidResourceHandle;
  });
}

template <class Read>
CUresult add_input(CUlinkState handle, CUjitInputType type, const Read& read) {
  if (type > CU_JIT_INPUT_FATBINARY) stop_unsupported_call("cuLinkAddData or cuLinkAddFile for an object or a library");
  return with_link(handle, [&](link_in_progress& link) {
    const sass::device_code added = read();
    link.code.texts.insert(link.code.texts.end(), added.texts.begin(), added.texts.end());
    link.code.allows_fusion &= added.allows_fusion;
    return cudaSuccess;
  });
}

}  // namespace

CUresult cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values, CUlinkState* made) {
  return in_context([&] { return give(made, core::global<link_table>().add({jit_log(count, options, values)})); });
}

CUresult cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void* data, std::size_t size, const char*, unsigned,
                          CUjit_option*, void**) {
  if (data == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return add_input(handle, type, [&] { return core::read_code({static_cast<const char*>(data), size}); });
}

CUresult cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char* path, unsigned, CUjit_option*, void**) {
  if (path == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return add_input(handle, type, [&] { return core::read_code_file(path); });
}

CUresult cuLinkComplete(CUlinkState handle, void** image, std::size_t* size) {
  return with_link(handle, [&](link_in_progress& link) {
    link.image = core::private_image(link.code);
    give(size, link.image.size());
    return give(image, link.image.data());
  });
}

CUresult cuLinkDestroy(CUlinkState handle) {
  return without_context([&] { return core::global<link_table>().remove(handle); });
}
