#include "executor/kept_traces.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::size_t most_kept_bytes = 48 << 20;

std::size_t bytes_in_trace(const BlockTrace& trace) {
  std::size_t bytes = sizeof trace;
  for (const WarpTrace& warp : trace.warps)
    bytes += sizeof warp + std::span(warp.runs).size_bytes() + std::span(warp.events).size_bytes();
  for (const Footprint& footprint : trace.footprints)
    bytes += sizeof footprint + std::span(footprint.lines).size_bytes();
  return bytes;
}

}  // namespace

std::optional<BlockTrace> KeptTraces::find(std::uint64_t block, Skipping skipping) {
  const std::scoped_lock lock(mutex_);
  const auto found = traces_.find({block, skipping});
  return found != traces_.end() ? std::optional(found->second) : std::nullopt;
}

void KeptTraces::keep(std::span<const BlockTrace> traces, Skipping skipping) {
  const std::scoped_lock lock(mutex_);
  if (bytes_ > most_kept_bytes) {
    traces_.clear();
    bytes_ = 0;
  }
  for (const BlockTrace& trace : traces) {
    if (traces_.try_emplace({trace.block, skipping}, trace).second) bytes_ += bytes_in_trace(trace);
  }
}

}  // namespace warpwise::inline executor
