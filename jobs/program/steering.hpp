// What a kernel's code shows of the inputs that steer an address or a branch.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "executor/contents.hpp"
#include "executor/plan.hpp"
#include "ir/program.hpp"

namespace warpwise::inline jobs {

struct SteeringInputs {
  bool memory = false;           // global memory or a variable
  std::vector<bool> parameters;  // by byte

  bool operator==(const SteeringInputs&) const = default;
};
SteeringInputs steering_inputs(const Program& program);

// The same for only the code that a launch can reach. Another launch of its shape that agrees on those
// parameters reaches the same code.
class ReachedInputs {
 public:
  explicit ReachedInputs(const Program& program);

  // Empty if the paths cannot be followed.
  [[nodiscard]] std::optional<SteeringInputs> in(Launch launch) const;

 private:
  Program program_;
  ReadBack read_back_;
  Plan plan_;
};

enum class LoadUse : std::uint8_t {
  Idle,     // it steers nothing
  Control,  // it is an index or a loop's count, or else steers and is in no result
  Payload,  // it steers, but the kernel computes results from it: a weight that is tested for zero, say
};

// What a kernel does with each element that it reads from global memory or a variable.
class LoadUses {
 public:
  explicit LoadUses(const Program& program);

  [[nodiscard]] LoadUse of(const NeededLoad& load) const;
  [[nodiscard]] bool has_control() const;

 private:
  std::map<std::uint32_t, std::vector<LoadUse>> loads_;  // by instruction and element
  std::vector<std::pair<Operand, LoadUse>> operands_;    // in constant memory, by address
};

}  // namespace warpwise::inline jobs
