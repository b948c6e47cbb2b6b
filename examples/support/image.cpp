#include "support/image.hpp"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_FAILURE_USERMSG
#include <stb_image.h>

namespace support {

image read_image(const std::string& path) {
  const bytes file = read_file(path);
  if (file.size() > INT_MAX) throw std::runtime_error(path + " is larger than 2 GiB");
  // The decoder fills in the rest of a JPEG that stops early, so look for its end marker.
  const bytes jpeg_end{0xFF, 0xD9}, jpeg_scan{0xFF, 0xDA};
  const auto last_scan = std::find_end(file.begin(), file.end(), jpeg_scan.begin(), jpeg_scan.end());
  if (starts_with(file, "\xFF\xD8") &&
      std::search(last_scan, file.end(), jpeg_end.begin(), jpeg_end.end()) == file.end()) {
    throw std::runtime_error(path + " is a truncated JPEG");
  }
  int width = 0, height = 0, channels = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> pixels(
      stbi_load_from_memory(file.data(), static_cast<int>(file.size()), &width, &height, &channels, 3),
      stbi_image_free);
  if (!pixels)
    throw std::runtime_error(path + " is truncated, or is not a PNG or JPEG image (" + stbi_failure_reason() + ")");
  image result{static_cast<size_t>(width), static_cast<size_t>(height), {}};
  result.pixels.assign(pixels.get(), pixels.get() + 3 * result.width * result.height);
  return result;
}

}  // namespace support
