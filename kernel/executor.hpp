// Executes whole blocks of one launch.
#pragma once

#include <cstdint>
#include <memory>

#include "hwdb/gpu.hpp"
#include "kernel/launch.hpp"
#include "kernel/memory.hpp"
#include "kernel/plan.hpp"
#include "kernel/request_shapes.hpp"
#include "kernel/trace.hpp"

namespace warpwise {

class Executor {
 public:
  Executor(std::shared_ptr<const Program> program, Launch launch, const Gpu& gpu);
  Executor(const Executor&) = delete;  // its memory refers to its launch
  Executor& operator=(const Executor&) = delete;

  [[nodiscard]] BlockTrace run_block(std::uint64_t block) const;

 private:
  std::shared_ptr<const Program> program_;
  Launch launch_;
  Plan plan_;
  LaunchMemory memory_;
  RequestRules rules_;
  std::uint32_t sm_count_;
};

}  // namespace warpwise
