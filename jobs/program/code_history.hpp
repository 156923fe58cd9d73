// Where each launch of a program finds its kernel's code, by what has run since that kernel last did.
#pragma once

#include <cstdint>
#include <vector>

#include "hwdb/gpu.hpp"
#include "model/prediction.hpp"

namespace warpwise::inline jobs {

class CodeHistory {
 public:
  explicit CodeHistory(const Gpu& gpu);

  // Returns what the launch takes more than one that follows itself. `kernel` tells kernels apart.
  double fetch_us(std::uint64_t kernel, const CodeFetch& code);
  // Data takes room in L2 only.
  void use_data(std::uint64_t address, double bytes);

 private:
  struct Entry {
    std::uint64_t key = 0;
    double bytes = 0;
    bool is_code = false;
  };

  void use(const Entry& entry);

  double instruction_cache_bytes_, all_hit_bytes_, all_miss_bytes_;
  std::vector<Entry> recent_;  // the latest first
};

}  // namespace warpwise::inline jobs
