#include "jobs/program/launch_groups.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace warpwise::inline jobs {
namespace {

// Addresses that agree below this are aligned alike to sectors, lines and DRAM granules.
constexpr std::uint64_t telling_alignment = 512;

KernelLaunch with_steering_inputs(KernelLaunch launch, const SteeringInputs& inputs) {
  if (!inputs.memory) launch = without_data(std::move(launch));
  for (std::size_t byte = 0; byte < std::min(launch.parameters.size(), inputs.parameters.size()); ++byte) {
    if (!inputs.parameters[byte]) launch.parameters[byte] = 0;
  }
  return launch;
}

// Without what cannot change the time: parameters that steer nothing, and where each allocation lies.
KernelLaunch essence_of(const KernelLaunch& whole, const SteeringInputs& inputs) {
  KernelLaunch launch = with_steering_inputs(whole, inputs);
  launch.data_is_borrowed = false;
  const bool may_move =
      launch.data.empty() && launch.variables.empty() && launch.tensor_maps.empty() &&
      std::ranges::none_of(launch.images, [](const Image& image) { return image.address != 0; });
  std::map<AddressRange, std::uint64_t> shifts;
  for (const ParameterPointer& pointer : may_move ? pointers_of(launch) : std::vector<ParameterPointer>()) {
    const std::uint64_t shift =
        buffer_address(shifts.size()) - pointer.address / telling_alignment * telling_alignment;
    const std::uint64_t moved = pointer.address + shifts.try_emplace(pointer.allocation, shift).first->second;
    std::memcpy(&launch.parameters[pointer.offset], &moved, sizeof moved);
  }
  launch.allocations.clear();
  return launch;
}

std::string grid_and_block(const KernelLaunch& launch) {
  return to_string(launch.grid) + " " + to_string(launch.block);
}

}  // namespace

LaunchGroups::LaunchGroups(std::shared_ptr<const Program> program)
    : program_(std::move(program)), inputs_{program_ ? steering_inputs(*program_) : SteeringInputs()} {}

std::string LaunchGroups::key_under(std::size_t inputs, const KernelLaunch& launch) const {
  return program_ ? key_of(essence_of(launch, inputs_[inputs])) + std::to_string(inputs) : "";
}

std::optional<std::size_t> LaunchGroups::group_of(const KernelLaunch& launch) const {
  for (std::size_t inputs = inputs_.size(); inputs-- > 0;) {
    if (const auto found = numbers_.find(key_under(inputs, launch)); found != numbers_.end())
      return found->second;
  }
  return std::nullopt;
}

std::size_t LaunchGroups::find_own_inputs(const KernelLaunch& launch) try {
  if (!reached_) reached_.emplace(*program_);
  const std::optional<SteeringInputs> own = reached_->in(to_launch(without_data(launch)));
  if (!own) return 0;
  const auto number = static_cast<std::size_t>(std::ranges::find(inputs_, *own) - inputs_.begin());
  if (number == inputs_.size()) inputs_.push_back(*own);
  return number;
} catch (const InputError&) {
  return 0;  // the prediction says what is wrong
}

// A framework's structs have room for many dimensions and tensors, and leave the unused places as they were
// on the stack. So where launches seem to differ, it pays to find which parameters each can reach.
void LaunchGroups::add(std::span<const SharedLaunch> launches) {
  for (const SharedLaunch& launch : launches) {
    Shape& shape = shapes_[grid_and_block(*launch)];
    if (shape.varies) continue;
    const std::string key = key_under(0, *launch);
    if (shape.first_key.empty()) shape.first_key = key;
    shape.varies = key != shape.first_key;
  }
  for (const SharedLaunch& launch : launches) {
    Shape& shape = shapes_[grid_and_block(*launch)];
    if (group_of(*launch)) {
      ++shape.analyses_left;
      continue;
    }
    const bool analyses = shape.varies && shape.analyses_left > 0;
    shape.analyses_left -= analyses ? 1 : 0;
    const std::size_t inputs = analyses ? find_own_inputs(*launch) : 0;
    numbers_.emplace(key_under(inputs, *launch), groups_.size());
    groups_.push_back(
        {launch, inputs_[inputs].memory, pointers_of(with_steering_inputs(*launch, inputs_[inputs]))});
  }
}

}  // namespace warpwise::inline jobs
