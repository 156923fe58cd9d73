#include "jobs/program/code_history.hpp"

#include <algorithm>
#include <cmath>

#include "memory/traffic/l2_stack.hpp"

namespace warpwise::inline jobs {

CodeHistory::CodeHistory(const Gpu& gpu)
    : instruction_cache_bytes_(gpu.timing.core.instruction_cache_bytes),
      all_hit_bytes_(gpu.timing.l2.all_hit_share * static_cast<double>(gpu.device.l2_bytes)),
      all_miss_bytes_(gpu.timing.l2.all_miss_share * static_cast<double>(gpu.device.l2_bytes)) {}

double CodeHistory::fetch_us(std::uint64_t kernel, const CodeFetch& code) {
  double code_since = 0, all_since = 0, time_us = code.from_dram_us;
  for (const Entry& entry : recent_) {
    if (entry.is_code && entry.key == kernel) {
      time_us = code_since == 0 || code_since + code.bytes <= instruction_cache_bytes_
                    ? 0
                    : std::lerp(code.from_l2_us, code.from_dram_us,
                                miss_ramp(all_since, all_hit_bytes_, all_miss_bytes_));
      break;
    }
    all_since += entry.bytes;
    code_since += entry.is_code ? entry.bytes : 0;
  }
  use({kernel, code.bytes, true});
  return time_us;
}

void CodeHistory::use_data(std::uint64_t address, double bytes) { use({address, bytes, false}); }

void CodeHistory::use(const Entry& entry) {
  constexpr std::size_t most_entries = 1024;
  std::erase_if(recent_,
                [&](const Entry& old) { return old.key == entry.key && old.is_code == entry.is_code; });
  recent_.insert(recent_.begin(), entry);
  if (recent_.size() > most_entries) recent_.pop_back();
}

}  // namespace warpwise::inline jobs
