#include "ptx/module.hpp"
#include "sass/cubin.hpp"
#include "sass/footprint.hpp"
#include "sass/image.hpp"
#include "targets.hpp"

namespace warpmem::test {

std::string fuzz_cubin(std::string_view bytes) {
  constexpr unsigned device = 90;
  try {
    std::string refusals;
    for (const std::string& text : sass::read_image(bytes, device).texts) {
      const ptx::module code(text);
      for (const std::string& name : code.kernel_names()) {
        if (code.find(name)->locations.empty()) refusals += "a kernel has no lines";
        if (!sass::read_footprint(bytes, device, name)) refusals += "a kernel has no machine code";
      }
    }
    return sass::read_cubin(bytes, device).empty() ? "there is no load or store" : refusals;
  } catch (const sass::image_error& error) {
    return error.what();
  } catch (const sass::cubin_error& error) {
    return error.what();
  } catch (const ptx::syntax_error& error) {
    return error.what();
  }
}

}  // namespace warpmem::test
