// nvdisasm takes as long to start as a small program takes to run. So the kernels in the program's own file
// are disassembled into the tool cache while the driver starts, if there are cores for them all.
#pragma once

#include <future>
#include <map>
#include <string>

#include "frontends/recording/events.hpp"

namespace warpwise::inline jobs {

class EarlyCode {
 public:
  // It does nothing unless the file has machine code for just one architecture: the GPU is not known yet.
  explicit EarlyCode(const std::string& program);

  // Returns once the launch's kernel is not being disassembled here. For any thread.
  void wait_for(const KernelLaunch& launch) const;

 private:
  using Readings = std::map<std::string, std::shared_future<void>>;  // by code and symbol
  static Readings start_readings(const std::string& program);

  std::shared_future<Readings> readings_;
};

}  // namespace warpwise::inline jobs
