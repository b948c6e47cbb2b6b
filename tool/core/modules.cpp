#include "core/modules.hpp"

#include "ptx/fatbin.hpp"

namespace warpmem::core {

executor::loaded_module& module::load() {
  if (loaded_ != nullptr) return *loaded_;
  std::vector<std::string> texts;
  unsigned built_for = 90;
  bool allows_fusion = true;
  for (const std::span<const std::byte> each : fatbins_) {
    const std::vector<ptx::fatbin_entry> entries = ptx::read_fatbin(each);
    if (const ptx::fatbin_entry* chosen = ptx::choose_ptx(entries, state().gpu.architecture)) {
      texts.push_back(ptx::extract_text(*chosen));
      allows_fusion &= chosen->allows_fusion;
    }
    if (!entries.empty()) built_for = entries.back().architecture;
  }
  if (texts.empty()) {
    const std::string number = std::to_string(built_for);
    throw executor::unsupported("the program has machine code but no PTX. Rebuild it with -arch=sm_" + number +
                                ", or add -gencode arch=compute_" + number + ",code=compute_" + number +
                                " (with CMake: CMAKE_CUDA_ARCHITECTURES=" + number + ", with no -real)");
  }
  loaded_ = &state().device.load(std::move(texts));
  loaded_->allows_fusion = allows_fusion;
  return *loaded_;
}

}  // namespace warpmem::core
