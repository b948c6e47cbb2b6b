#include "core/textures.hpp"

#include "core/properties.hpp"

namespace warpmem::core {
namespace {

// One, two or four channels of one width. 0 for any other format.
unsigned channel_count(const cudaChannelFormatDesc& format) {
  const bool is_float = format.f == cudaChannelFormatKindFloat;
  const bool has_width = format.x == 16 || format.x == 32 || (format.x == 8 && !is_float);
  if (!has_width || format.f > cudaChannelFormatKindFloat) return 0;
  if (format.y == format.x && format.z == format.x && format.w == format.x) return 4;
  if (format.z != 0 || format.w != 0) return 0;
  return format.y == 0 ? 1 : format.y == format.x ? 2 : 0;
}

}  // namespace

cudaError_t create_texture(cudaTextureObject_t* made, const cudaResourceDesc* resource,
                           const cudaTextureDesc* sampling) {
  if (made == nullptr || resource == nullptr || sampling == nullptr) return cudaErrorInvalidValue;
  if (resource->resType != cudaResourceTypeLinear) {
    stop_unsupported_call("cudaCreateTextureObject for anything but linear memory");
  }
  const auto& [pointer, format, size] = resource->res.linear;
  const unsigned channels = channel_count(format);
  if (channels == 0) return cudaErrorInvalidChannelDescriptor;
  const bool is_normalized = sampling->readMode == cudaReadModeNormalizedFloat;
  if (is_normalized && (format.x == 32 || format.f == cudaChannelFormatKindFloat)) return cudaErrorInvalidNormSetting;
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  if (state().device.memory().find(address) == nullptr || address % attribute(cudaDevAttrTextureAlignment) != 0) {
    return cudaErrorInvalidValue;
  }
  static cudaTextureObject_t last_handle = 0;
  state().device.textures[++last_handle] = {address,
                                            size,
                                            channels,
                                            static_cast<unsigned>(format.x / 8),
                                            static_cast<executor::linear_texture::format>(format.f),
                                            is_normalized};
  return give(made, last_handle);
}

cudaError_t destroy_texture(cudaTextureObject_t handle) {
  return state().device.textures.erase(handle) != 0 || handle == 0 ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace warpmem::core
