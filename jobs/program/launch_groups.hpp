// The launches of one kernel, in groups that must take the same time.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontends/recording/events.hpp"
#include "jobs/program/steering.hpp"

namespace warpwise::inline jobs {

struct LaunchGroup {
  SharedLaunch first;
  bool needs_data = false;
  std::vector<ParameterPointer> pointers;  // of `first`, without those that it does not use
};

class LaunchGroups {
 public:
  // With no program, as where it cannot be read, all launches make one group.
  explicit LaunchGroups(std::shared_ptr<const Program> program);

  void add(std::span<const SharedLaunch> launches);
  [[nodiscard]] std::optional<std::size_t> group_of(const KernelLaunch& launch) const;
  [[nodiscard]] const std::vector<LaunchGroup>& groups() const { return groups_; }

 private:
  struct Shape {
    std::string first_key;
    bool varies = false;    // it has launches that differ in what may steer the kernel
    int analyses_left = 4;  // one more for each launch that found its group
  };

  [[nodiscard]] std::string key_under(std::size_t inputs, const KernelLaunch& launch) const;
  std::size_t find_own_inputs(const KernelLaunch& launch);

  std::shared_ptr<const Program> program_;
  std::vector<SteeringInputs> inputs_;  // those of any launch, and then those of single ones
  std::optional<ReachedInputs> reached_;
  std::map<std::string, Shape> shapes_;
  std::unordered_map<std::string, std::size_t> numbers_;  // of the groups
  std::vector<LaunchGroup> groups_;
};

}  // namespace warpwise::inline jobs
