// One process's code, tensor maps and images, from which the recorder's messages become launches.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "frontends/recording/events.hpp"
#include "frontends/recording/wire.hpp"

namespace warpwise::inline jobs {

struct RecordedImage {
  Image image;
  AddressRange allocation;  // of no bytes, for an array
};
using RecordedImages = std::map<std::uint32_t, RecordedImage>;  // by the lower word of the handle

// Gives the launch each image whose handle is a word of `bytes`, and the allocation that the image lies in.
void add_images_in(std::string_view bytes, std::size_t word_bytes, const RecordedImages& images,
                   KernelLaunch& launch);

class RecordedCode {
 public:
  // Each takes the body of the message of its name.
  void add_code(std::string_view body);
  void add_function(std::string_view body);
  void add_tensor_map(std::string_view body);
  void add_image(std::string_view body);

  // Those that exist now. They do not change with later messages.
  [[nodiscard]] std::shared_ptr<const RecordedImages> images() const { return images_; }

  // From what follows a message's Call. Its code has no bytes if that was never seen.
  SharedLaunch launch_of(std::string_view body);

 private:
  [[nodiscard]] Blob cubin_of(const wire::Function& function, const std::string& symbol) const;
  void find_tensor_maps(KernelLaunch& launch) const;

  std::map<std::uint32_t, Blob> cubins_, sources_;
  std::map<std::uint32_t, KernelLaunch> functions_;  // with only their code and symbol
  std::map<std::string, TensorMap> tensor_maps_;     // by descriptor
  std::shared_ptr<RecordedImages> images_ = std::make_shared<RecordedImages>();
  std::map<std::string, SharedLaunch, std::less<>> launches_;
};

}  // namespace warpwise::inline jobs
