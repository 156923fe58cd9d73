#include "jobs/record/recorded_code.hpp"

#include <algorithm>
#include <cstring>

#include "frontends/binaries/elf.hpp"
#include "support/error.hpp"

namespace warpwise::inline jobs {
namespace {

Dim3 dim3_of(const std::array<std::uint32_t, 3>& sides) { return {sides[0], sides[1], sides[2]}; }

// cuBLAS passes only the first half of a descriptor, and CUTLASS changes a flag in its second word.
constexpr std::size_t passed_descriptor_bytes = wire::tensor_map_bytes / 2;
std::string descriptor_key(const std::string& descriptor) {
  return descriptor.substr(0, passed_descriptor_bytes).erase(8, 8);
}

bool has_registers(const Blob& cubin, const std::string& symbol, std::uint32_t registers) try {
  const Cubin read = read_cubin(text_of(cubin.load()), "the program's code");
  const CubinFunction* const function = read.function(symbol);
  return function != nullptr && function->registers == registers;
} catch (const InputError&) {
  return false;
}

}  // namespace

void add_images_in(std::string_view bytes, std::size_t word_bytes, const RecordedImages& images,
                   KernelLaunch& launch) {
  for (std::size_t at = 0; !images.empty() && at + word_bytes <= bytes.size(); at += word_bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], word_bytes);
    const auto found = images.find(static_cast<std::uint32_t>(word));
    if (found == images.end() || std::memcmp(&word, &found->second.image.handle, word_bytes) != 0) continue;
    const auto& [image, allocation] = found->second;
    if (std::ranges::count(launch.images, image.handle, &Image::handle) > 0) continue;
    launch.images.push_back(image);
    if (allocation.bytes > 0 && !std::ranges::binary_search(launch.allocations, allocation))
      launch.allocations.insert(std::ranges::lower_bound(launch.allocations, allocation), allocation);
  }
}

void RecordedCode::add_code(std::string_view body) {
  const auto code = wire::take<wire::Code>(body);
  (code.is_cubin != 0 ? cubins_ : sources_)[code.id] = blob_of(std::string(body));
}

// Where the recorder could not tell a function's cubin, it is the latest that has such a kernel.
Blob RecordedCode::cubin_of(const wire::Function& function, const std::string& symbol) const {
  const std::string section = ".text." + symbol + '\0';
  const auto has_kernel = [&](const Blob& cubin) {
    const std::string_view bytes = text_of(cubin.load());
    return ::memmem(bytes.data(), bytes.size(), section.data(), section.size()) != nullptr;
  };
  if (const auto named = cubins_.find(function.cubin); named != cubins_.end() && has_kernel(named->second))
    return named->second;
  for (auto cubin = cubins_.rbegin(); cubin != cubins_.rend(); ++cubin) {
    if (has_kernel(cubin->second) && has_registers(cubin->second, symbol, function.registers))
      return cubin->second;
  }
  return {};
}

void RecordedCode::add_function(std::string_view body) {
  const auto function = wire::take<wire::Function>(body);
  KernelLaunch& launch = functions_[function.id];
  launch.symbol = body;
  launch.code = cubin_of(function, launch.symbol);
  if (const auto source = sources_.find(function.source); source != sources_.end())
    launch.source = source->second;
}

void RecordedCode::add_tensor_map(std::string_view body) {
  const auto given = wire::take<wire::TensorMap>(body);
  TensorMap map{.data_address = given.address, .element_bytes = given.element_bytes};
  for (std::size_t axis = 0; axis < std::min<std::size_t>(given.rank, wire::most_tensor_rank); ++axis) {
    map.shape.push_back(given.shape.at(axis));
    map.strides_bytes.push_back(given.strides_bytes.at(axis));
    map.box.push_back(static_cast<std::uint32_t>(given.box.at(axis)));
  }
  tensor_maps_[descriptor_key({given.descriptor.data(), given.descriptor.size()})] = std::move(map);
}

void RecordedCode::add_image(std::string_view body) {
  const auto given = wire::take<wire::Image>(body);
  launches_.clear();  // handles are given out again
  if (images_.use_count() > 1) images_ = std::make_shared<RecordedImages>(*images_);
  const auto word = static_cast<std::uint32_t>(given.handle);
  if (given.texel_bytes == 0) {
    images_->erase(word);
    return;
  }
  (*images_)[word] = {{given.handle, given.address, dim3_of(given.size), given.texel_bytes, given.pitch_bytes,
                       given.filtered != 0, given.normalised != 0, given.wraps != 0},
                      {given.allocation.address, given.allocation.bytes}};
}

void RecordedCode::find_tensor_maps(KernelLaunch& launch) const {
  constexpr std::size_t alignment = 16;
  for (std::size_t offset = 0;
       !tensor_maps_.empty() && offset + passed_descriptor_bytes <= launch.parameters.size();
       offset += alignment) {
    const std::uint8_t* const first = &launch.parameters[offset];
    const auto map = tensor_maps_.find(descriptor_key({first, first + passed_descriptor_bytes}));
    if (map != tensor_maps_.end())
      launch.tensor_maps.emplace_back(map->second).descriptor_address = parameter_window + offset;
  }
}

SharedLaunch RecordedCode::launch_of(std::string_view body) {
  if (const auto known = launches_.find(body); known != launches_.end()) return known->second;
  SharedLaunch& shared = launches_[std::string(body)];
  const auto shape = wire::take<wire::LaunchShape>(body);
  KernelLaunch launch = functions_[shape.function];
  launch.grid = dim3_of(shape.grid);
  launch.block = dim3_of(shape.block);
  launch.cluster = dim3_of(shape.cluster);
  launch.dynamic_shared_bytes = shape.shared_bytes;
  if (shape.carveout_percent >= 0) launch.carveout_percent = shape.carveout_percent;
  const std::string_view parameters = body.substr(0, shape.parameter_bytes);
  launch.parameters.assign(parameters.begin(), parameters.end());
  for (body.remove_prefix(parameters.size()); !body.empty();) {
    const auto range = wire::take<wire::Range>(body);
    launch.allocations.push_back({range.address, range.bytes});
  }
  std::ranges::sort(launch.allocations);
  find_tensor_maps(launch);
  add_images_in(parameters, sizeof(Image::handle), *images_, launch);
  return shared = std::make_shared<const KernelLaunch>(std::move(launch));
}

}  // namespace warpwise::inline jobs
