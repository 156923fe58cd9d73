// One kernel of a loaded module: checks its launches as CUDA would, and turns each into an event and owed
// work.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "executor/exact/exact.hpp"
#include "jobs/program/workers.hpp"
#include "jobs/run/module_code.hpp"
#include "jobs/run/transfers.hpp"

namespace warpwise::inline jobs::standin {

struct LoadedModule {
  ModuleCode code;
  VariableAddresses variables;
  // Those that start with pointers in them. They are filled in when the first kernel is decoded.
  std::set<std::string> unlinked;
};

// What launches leave for the host to find at its next call.
struct LaunchEffects {
  std::string printed;
  device_calls::Status error = device_calls::success;  // it stays, as a GPU's does
};

class Launcher {
 public:
  Launcher(ProcessMemory& memory, LaunchEffects& effects, LoadedModule& module,
           const CubinFunction& function);

  [[nodiscard]] const CubinFunction& function() const { return function_; }
  [[nodiscard]] const device_calls::KernelFacts& facts() const { return facts_; }
  device_calls::Status set_attribute(std::uint64_t attribute, std::int32_t value);

  struct Residents {
    std::uint64_t per_sm = 0, in_all = 0;
  };
  [[nodiscard]] Residents residents(std::uint64_t threads, std::uint64_t dynamic_shared_bytes,
                                    std::uint64_t cluster) const;

  // Reading a kernel takes about a second, and launch() waits for it.
  void start_reading(Workers& workers);
  [[nodiscard]] bool is_being_read() const;
  [[nodiscard]] bool accepts(const device_calls::LaunchRequest& request) const;
  device_calls::Status launch(device_calls::LaunchRequest request, const std::string& parameters);

 private:
  struct Touched {
    Blocks reads, writes, steers;
    bool may_write_anywhere = false;
    bool needs_all = true;               // of `reads`, as far as a trial can tell
    std::vector<AddressRange> left_out;  // inputs that it takes as unknown
  };
  // Launches with the same shape and parameters.
  struct Series {
    std::uint64_t count = 0;
    SharedLaunch last;
    std::vector<std::uint64_t> versions;  // of the blocks that steered `last`
    std::uint64_t generation = 0;         // of the copies that `last` refers to
  };

  [[nodiscard]] std::pair<device_calls::Status, std::string> obstacle(
      const device_calls::LaunchRequest& request) const;
  [[nodiscard]] device_calls::LaunchRequest with_own_cluster(device_calls::LaunchRequest request) const;
  void decode();
  [[nodiscard]] Launch for_values(const KernelLaunch& launch) const;
  [[nodiscard]] DeviceMemory tensors_in_reach(const Blocks& named) const;
  bool holds_indices(HeapBlock* tensor, std::size_t argument);
  Touched touched_by(const KernelLaunch& launch, const Blocks& named);
  SharedLaunch with_steering_data(KernelLaunch launch, const Blocks& steers, Series& series);
  void check_asserts(const KernelLaunch& launch, const Touched& touched);
  [[nodiscard]] bool ignores(const KernelLaunch& launch, Touched& touched, const Blocks& inputs) const;
  void stop_with_error(const ExactResult& result);
  double cost_of(const SharedLaunch& launch);
  void compute(const KernelLaunch& launch, const Touched& touched);

  ProcessMemory& memory_;
  LaunchEffects& effects_;
  LoadedModule& module_;
  const CubinFunction& function_;
  std::string name_;
  std::vector<Parameter> timed_layout_;
  device_calls::KernelFacts facts_;
  std::shared_future<ExactKernel> reading_;
  std::optional<ExactKernel> exact_;
  std::string why_not_computed_;
  bool prints_ = false, uses_surfaces_ = false, may_trap_ = false, asserts_ = false;
  std::set<std::size_t> float_arguments_;  // places among the blocks that the parameters name
  std::map<std::string, Series> series_;
  std::map<std::string, double> costs_;  // by shape
};

}  // namespace warpwise::inline jobs::standin
