// Reading a PNG or JPEG image as RGB.
#pragma once

#include "support/files.hpp"

namespace support {

struct image {
  size_t width, height;
  bytes pixels;  // three bytes each, row by row
};

image read_image(const std::string& path);

}  // namespace support
