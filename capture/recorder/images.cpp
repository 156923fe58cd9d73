#include "capture/recorder/images.hpp"

#include <algorithm>

#include "capture/recorder/channel.hpp"
#include "capture/recorder/device_memory.hpp"

namespace warpwise::recorder {
namespace {

// By CUarray_format. 0 for the compressed and the planar ones.
std::uint32_t texel_bytes_of(const TexelFormat& format) {
  constexpr std::uint32_t first_normalised = 0xc0;  // 1, 2 and 4 channels of 8 and 16 bits; then with a sign
  constexpr std::array<std::uint32_t, 6> normalised_bytes{1, 2, 4, 2, 4, 8};
  switch (format.type) {
    case 0x01:  // 8-bit integers
    case 0x08:
      return format.channels;
    case 0x02:  // 16-bit integers and halves
    case 0x09:
    case 0x10:
      return 2 * format.channels;
    case 0x03:  // 32-bit integers and floats
    case 0x0a:
    case 0x20:
      return 4 * format.channels;
    case 0x50:  // 10, 10, 10 and 2 bits
      return 4;
    default:
      const std::uint32_t index = format.type - first_normalised;
      return index < 2 * normalised_bytes.size() ? normalised_bytes[index % normalised_bytes.size()] : 0;
  }
}

std::uint32_t side_of(std::size_t texels) {
  return static_cast<std::uint32_t>(std::clamp<std::size_t>(texels, 1, UINT32_MAX));
}

// Of a mipmap, its finest level.
wire::Image array_image(const ImageResource& resource) {
  Handle array = resource.source;
  if (resource.type == ImageResource::mipmapped_array &&
      driver().cuMipmappedArrayGetLevel(&array, resource.source, 0) != 0)
    return {};
  ArrayShape shape{};
  if (driver().cuArray3DGetDescriptor_v2(&shape, array) != 0) return {};
  return {.size = {side_of(shape.width), side_of(shape.rows), side_of(shape.planes)},
          .texel_bytes = texel_bytes_of(shape.format)};
}

wire::Image linear_image(const ImageResource& resource) {
  const std::uint32_t texel_bytes = texel_bytes_of(resource.format);
  if (texel_bytes == 0) return {};
  const bool pitched = resource.type == ImageResource::pitched;
  const auto address = reinterpret_cast<std::uintptr_t>(resource.source);
  return {.address = address,
          .pitch_bytes = pitched ? resource.pitch : resource.width,
          .allocation = allocation_at(address),
          .size = {side_of(pitched ? resource.width : resource.width / texel_bytes),
                   side_of(pitched ? resource.rows : 1), 1},
          .texel_bytes = texel_bytes};
}

void post_image(const wire::Image& image) {
  post_framed(wire::framed(wire::Kind::Image, wire::bytes_of(image)));
}

}  // namespace

void image_created(std::uint64_t handle, const ImageResource& resource, const ImageSampling* sampling) {
  const bool is_linear = resource.type == ImageResource::linear || resource.type == ImageResource::pitched;
  wire::Image image = is_linear ? linear_image(resource) : array_image(resource);
  image.handle = handle;
  if (sampling != nullptr) {
    const bool normalised = (sampling->flags & ImageSampling::normalised_flag) != 0;
    const bool repeats =
        sampling->edges[0] == ImageSampling::wrap || sampling->edges[0] == ImageSampling::mirror;
    image.filtered = sampling->filtered != 0 ? 1 : 0;
    image.normalised = normalised ? 1 : 0;
    image.wraps = normalised && repeats ? 1 : 0;
  }
  post_image(image);
}

void image_destroyed(std::uint64_t handle) { post_image({.handle = handle}); }

}  // namespace warpwise::recorder
