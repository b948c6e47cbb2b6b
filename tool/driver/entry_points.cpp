// cuGetProcAddress: from a call's plain name and a version of CUDA to one of this library's exports.
#include <dlfcn.h>

#include "driver/api.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

// When the forms _v2, _v3 and _v4 came, from the toolkit's cudaTypedefs.h.
using form_versions = std::array<int, 3>;
constexpr int never = INT32_MAX;
constexpr form_versions usual_forms = {3020, never, never};
constexpr std::pair<std::string_view, form_versions> later_forms[] = {
    {"cuCtxCreate", {3020, 11040, 12050}},
    {"cuCtxGetDevice", {13000, never, never}},
    {"cuCtxSynchronize", {13000, never, never}},
    {"cuDeviceGetUuid", {11040, never, never}},
    {"cuEventElapsedTime", {12080, never, never}},
    {"cuGetProcAddress", {12000, never, never}},
    {"cuGraphAddKernelNode", {12000, never, never}},
    {"cuGraphExecKernelNodeSetParams", {12000, never, never}},
    {"cuGraphExecUpdate", {12000, never, never}},
    {"cuGraphKernelNodeSetParams", {12000, never, never}},
    {"cuMemAdvise", {12020, never, never}},
    {"cuMemPrefetchAsync", {12020, never, never}},
    {"cuStreamGetCaptureInfo", {11030, 12030, never}},
    {"cuStreamGetCtx", {12050, never, never}},
};

void* own_export(const std::string& symbol) {
  static void* const self = [] {
    Dl_info own{};
    dladdr(&usual_forms, &own);
    return dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return dlsym(self, symbol.c_str());
}

void* find_entry_point(const std::string& name, int version, bool is_per_thread) {
  if (!name.starts_with("cu") || name.find('_') != std::string::npos) return nullptr;
  const auto* listed = std::ranges::find(later_forms, name, [](const auto& each) { return each.first; });
  const form_versions& forms = listed != std::end(later_forms) ? listed->second : usual_forms;
  std::string symbol = name;
  for (std::size_t i = 0; i < forms.size() && forms[i] <= version; ++i) {
    const std::string later = name + "_v" + std::to_string(i + 2);
    if (own_export(later) != nullptr) symbol = later;
  }
  for (const char* suffix : {"_ptsz", "_ptds"}) {
    if (is_per_thread && own_export(symbol + suffix) != nullptr) symbol += suffix;
  }
  return own_export(symbol);
}

}  // namespace

CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* found) {
  if (name == nullptr || function == nullptr || flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *function = nullptr;
  if (version > driver_version) return CUDA_ERROR_INVALID_VALUE;
  *function = find_entry_point(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  give(found, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return CUDA_SUCCESS;
}

WARPMEM_EXPORT CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult status = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return status == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : status;
}
