#include <fmt/core.h>

#include "advice/gate/placement.hpp"
#include "advice/gate/rules.hpp"
#include "support/strings.hpp"

namespace warpwise {
namespace {

// " (registers 32 -> 40, stack 0 -> 16 B)", or nothing.
std::string changed_resources(const KernelFigures& before, const KernelFigures& now) {
  std::vector<std::string> changes;
  const auto compare = [&](std::string_view name, Amount KernelFigures::*field, std::string_view unit) {
    if (before.*field && now.*field && before.*field != now.*field) {
      changes.push_back(fmt::format("{} {} -> {}{}", name, *(before.*field), *(now.*field), unit));
    }
  };
  compare("registers", &KernelFigures::regs, "");
  compare("static shared memory", &KernelFigures::static_smem, " B");
  compare("dynamic shared memory", &KernelFigures::dynamic_smem, " B");
  compare("barriers", &KernelFigures::barriers, "");
  compare("stack", &KernelFigures::stack_bytes, " B");
  return changes.empty() ? "" : " (" + join(changes, ", ") + ")";
}

std::optional<Finding> spill_regression(const GateSubject& subject, const KernelFigures& before) {
  const KernelFigures& now = subject.figures;
  const Amount old_spills =
      before.stack_bytes == 0U ? before.spill_store_bytes.value_or(0) : before.spill_store_bytes;
  std::string remedy = spill_remedy(subject);
  if (before.regs > now.regs)
    remedy = fmt::format("Give it back the {} registers that it had.", *before.regs);
  if (old_spills && now.spill_store_bytes) {
    if (now.spill_store_bytes <= old_spills) return std::nullopt;
    const std::string change =
        old_spills == 0U ? fmt::format("a new spill of {} B", *now.spill_store_bytes)
                         : fmt::format("spills grew from {} to {} B", *old_spills, *now.spill_store_bytes);
    return subject.finding(Severity::Error, Check::Spills, change + changed_resources(before, now), remedy);
  }
  // Binaries count no spills, but spills live in the stack.
  if (now.spill_store_bytes == 0U || !before.stack_bytes || now.stack_bytes <= before.stack_bytes) return {};
  return subject.finding(
      Severity::Error, Check::Spills,
      "its stack grew, from a new spill or a new local array" + changed_resources(before, now), remedy);
}

// The old resources are placed anew, so that another GPU, block or hardware database is not blamed on the
// code.
std::optional<Finding> block_regression(const GateSubject& subject, const KernelFigures& before) {
  if (!subject.obstacle.empty() || !subject.figures.blocks_per_sm) return std::nullopt;
  BlockResources old = subject.block;
  old.registers_per_thread = before.regs.value_or(old.registers_per_thread);
  old.static_shared_bytes = before.static_smem.value_or(old.static_shared_bytes);
  old.dynamic_shared_bytes = before.dynamic_smem.value_or(old.dynamic_shared_bytes);
  if (subject.figures.barriers) old.barriers = before.barriers.value_or(old.barriers);
  const Occupancy then = compute_occupancy(*subject.gpu, old);
  if (then.blocks_per_sm <= *subject.figures.blocks_per_sm) return std::nullopt;
  return subject.finding(
      Severity::Error, Check::Occupancy,
      fmt::format("blocks per SM fell from {} to {} at {} threads, and occupancy from {:.3g}% to {:.3g}%{}",
                  then.blocks_per_sm, *subject.figures.blocks_per_sm, old.threads, 100 * then.occupancy,
                  100 * subject.figures.occupancy.value_or(0), changed_resources(before, subject.figures)),
      how_to_fit(*subject.gpu, subject.block, then.blocks_per_sm));
}

std::optional<Finding> time_regression(const GateSubject& subject, const KernelFigures& before,
                                       double tolerance) {
  const KernelFigures& now = subject.figures;
  if (!now.time_us || !before.time_us) return std::nullopt;
  if (now.gpu != before.gpu || now.level != before.level) {
    return subject.finding(
        Severity::Warning, Check::Baseline,
        fmt::format("its time was not compared: the baseline's is for {} at the {} level, this "
                    "one for {} at the {} level",
                    before.gpu, before.level, now.gpu, now.level),
        "Set `level` in the launch file, and write the baseline again.");
  }
  if (*now.time_us <= *before.time_us * (1 + tolerance + 1e-5)) return std::nullopt;
  std::string message = fmt::format("predicted time rose from {:.4g} to {:.4g} us{}", *before.time_us,
                                    *now.time_us, changed_resources(before, now));
  const Culprit* culprit = &subject.slowest;
  if (before.conflict_degree && now.conflict_degree > *before.conflict_degree * 1.01) {
    message +=
        fmt::format("; conflict degree {:.3g} -> {:.3g}", *before.conflict_degree, *now.conflict_degree);
    culprit = &subject.most_conflicted;
  }
  if (now.coalescing && *now.coalescing * 1.01 < before.coalescing) {
    message +=
        fmt::format("; coalescing {:.3g}% -> {:.3g}%", 100 * *before.coalescing, 100 * *now.coalescing);
    culprit = &subject.least_coalesced;
  }
  Finding finding = subject.finding(Severity::Error, Check::Time, message, culprit->remedy);
  if (!culprit->place.file.empty()) finding.place = culprit->place;
  return finding;
}

}  // namespace

std::vector<Finding> regression_findings(const GateSubject& subject, const KernelFigures& before,
                                         double time_tolerance) {
  std::vector<Finding> findings;
  const auto add = [&](std::optional<Finding> finding) {
    if (!finding) return;
    finding->is_regression = finding->severity == Severity::Error;
    findings.push_back(std::move(*finding));
  };
  if (subject.compiled == nullptr) {
    add(time_regression(subject, before, time_tolerance));
  } else {
    add(spill_regression(subject, before));
    if (subject.gpu != nullptr) add(block_regression(subject, before));
  }
  return findings;
}

}  // namespace warpwise
