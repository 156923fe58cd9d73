#include "model/scheduler_queues.hpp"

#include <algorithm>

namespace warpwise::inline model {
namespace {

double slot_cycles(const Segment& segment) {
  double most = 0;
  for (const Use& use : segment.uses) {
    if (use.resource <= Resource::Registers) most = std::max<double>(most, use.cycles);
  }
  return most;
}

}  // namespace

SchedulerQueues::SchedulerQueues(const Gpu& gpu, std::size_t warps, bool warps_dovetail)
    : schedulers_(gpu.issue.schedulers),
      warps_dovetail_(warps_dovetail),
      product_share_(gpu.timing.tensor.wgmma_issue_share),
      latest_(warps),
      products_end_(schedulers_) {}

// Stalls of different warps do not dovetail: each slot that a warp needs, it waits for as many others as
// want one too (mean-value analysis). While a product runs, all of them get only the slots that it leaves.
double SchedulerQueues::lost_cycles(std::size_t warp, const Segment& segment, double start) const {
  double rivals = 0;
  for (std::size_t other = warp % schedulers_; !warps_dovetail_ && other < latest_.size();
       other += schedulers_) {
    if (other != warp && latest_[other].end > start) rivals += latest_[other].queued_share;
  }
  const double queued = slot_cycles(segment) * rivals, left = products_end_[warp % schedulers_] - start;
  if (left <= 0 || segment.action == Action::Wgmma) return queued;
  const double taken = (slot_cycles(segment) + queued) * product_share_ / std::max(0.01, 1 - product_share_);
  return queued + taken * std::min(1.0, left / std::max(1.0, segment.cycles + queued + taken));
}

void SchedulerQueues::note_segment(std::size_t warp, const Segment& segment, double start, double end) {
  const double queued = slot_cycles(segment) + lost_cycles(warp, segment, start);
  latest_[warp] = {end, std::min(1.0, queued / std::max(1.0, end - start))};
}

void SchedulerQueues::note_product(std::size_t warp, const Segment& segment, double end) {
  const double operand_cycles = segment.operand_cycles * static_cast<double>(schedulers_);
  products_end_[warp % schedulers_] = end;
  operands_end_ = std::max(operands_end_, end);
  operand_share_ = operand_cycles / std::max<double>({1, segment.tensor_cycles, operand_cycles});
}

// Operands have the first claim, so a request is served in what they leave, or once the products end.
double SchedulerQueues::lost_port_cycles(double start, double cycles) const {
  if (start >= operands_end_ || cycles <= 0) return 0;
  return operand_share_ * std::min(operands_end_ - start, cycles / std::max(1e-3, 1 - operand_share_));
}

}  // namespace warpwise::inline model
