#include "cli/stand_ins.hpp"

#include <algorithm>

namespace warpmem::cli {
namespace {

namespace fs = std::filesystem;
using support::failure;

constexpr const char* driver_stand_in = "libwarpmem_driver.so";

// The runtime that the program names. A script or a test driver may start anything, so it gets both.
std::vector<std::string> stand_ins_for(const std::vector<std::string>& libraries) {
  for (const std::string major : {"13", "12"}) {
    if (std::ranges::count(libraries, "libcudart.so." + major) != 0) {
      return {"libwarpmem_cudart" + major + ".so", driver_stand_in};
    }
  }
  return {"libwarpmem_cudart13.so", "libwarpmem_cudart12.so", driver_stand_in};
}

fs::path private_folder() { return own_prefix() / "lib" / "warpmem"; }

support::environment preloading(const std::vector<std::string>& names) {
  support::environment variables;
  const fs::path folder = private_folder();
  if (folder.string().find_first_of(":;") != std::string::npos) {
    throw failure("the dynamic loader cannot load from " + folder.string() + ". Move warpmem to a path with no : or ;");
  }
  // LD_PRELOAD cannot hold a space, and LD_LIBRARY_PATH can.
  const bool by_name = folder.string().find(' ') != std::string::npos;
  if (by_name) variables["LD_LIBRARY_PATH"] = before_inherited(folder, "LD_LIBRARY_PATH");
  std::string list;
  for (const std::string& name : names) {
    const std::string path = private_file(name);
    list += (list.empty() ? "" : ":") + (by_name ? name : path);
  }
  variables["LD_PRELOAD"] = before_inherited(list, "LD_PRELOAD");
  // AddressSanitizer otherwise refuses to start behind a preloaded library.
  variables["ASAN_OPTIONS"] = before_inherited("verify_asan_link_order=0", "ASAN_OPTIONS");
  return variables;
}

// Triton links its launchers against the driver, by either name. Only this run has a file that is so called.
fs::path link_driver(const fs::path& folder) {
  fs::path links = folder / "driver";
  create_directory(links);
  for (const char* name : {"libcuda.so", "libcuda.so.1"}) create_symlink(private_file(driver_stand_in), links / name);
  return links;
}

}  // namespace

fs::path own_prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path private_file(const std::string& name) {
  fs::path path = private_folder() / name;
  if (!exists(path)) throw failure("the installation is incomplete: there is no " + path.string());
  return path;
}

support::environment stand_in_environment(const std::vector<std::string>& libraries, const fs::path& folder) {
  support::environment variables = preloading(stand_ins_for(libraries));
  // nvcc takes the last -cudart. -lineinfo would be an error beside -G and -Werror, so its effect is asked of cicc.
  const char* flags = std::getenv("NVCC_APPEND_FLAGS");
  variables["NVCC_APPEND_FLAGS"] =
      (flags != nullptr ? flags + std::string(" ") : "") + "-cudart shared -Xcicc=-generate-line-info";
  variables["PYTHONPATH"] = before_inherited(private_file("python"), "PYTHONPATH");
  variables["TRITON_LIBCUDA_PATH"] = link_driver(folder);
  // A kernel from Numba's cache may have no PTX.
  variables["NUMBA_CACHE_DIR"] = folder / "numba";
  return variables;
}

std::string before_inherited(const std::string& own, const char* variable) {
  const char* inherited = std::getenv(variable);
  return inherited != nullptr && *inherited != 0 ? own + ":" + inherited : own;
}

}  // namespace warpmem::cli
