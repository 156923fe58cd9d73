// The formats and sizes of texture and surface objects. Their texels are never read.
#pragma once

#include "capture/recorder/interfaces.hpp"

namespace warpwise::recorder {

// A surface has no sampling.
void image_created(std::uint64_t handle, const ImageResource& resource, const ImageSampling* sampling);
void image_destroyed(std::uint64_t handle);

}  // namespace warpwise::recorder
