#include "advice/gate/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "advice/gate/baseline.hpp"
#include "advice/gate/pairing.hpp"
#include "advice/gate/rules.hpp"
#include "advice/gate/subjects.hpp"
#include "formats/resources/line_reader.hpp"
#include "formats/resources/names.hpp"
#include "formats/resources/reader.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpwise {
namespace {

bool selects(const KernelSelector& selector, const GateSubject& subject) {
  return selector.matches(subject.figures, subject.symbol);
}

// "a, b, c and 7 more".
std::string some_names(const std::set<std::string_view>& names) {
  constexpr std::size_t most = 5;
  const std::vector<std::string> shown(names.begin(), std::next(names.begin(), std::min(most, names.size())));
  return join(shown, ", ") + (names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

// Gathers the findings of all subjects, and keeps track of which parts of the configuration had an effect.
class GateJudge {
 public:
  GateJudge(const GateConfig& config, const std::vector<GateSubject>& subjects)
      : config_(config), subjects_(subjects) {}

  void judge(std::size_t position, const KernelFigures* before) {
    const GateSubject& subject = subjects_[position];
    std::vector<Finding> found = basic_findings(subject, before);
    if (before != nullptr) {
      std::ranges::move(regression_findings(subject, *before, config_.time_tolerance),
                        std::back_inserter(found));
    }
    bool has_spill_rule = std::ranges::count(found, Check::Spills, &Finding::check) > 0;
    for (const GateRule& rule : config_.rules) {
      if (!selects(rule.kernels, subject)) continue;
      used_.insert(&rule.kernels);
      for (const GateLimit& limit : rule.limits) {
        if (is_predicted(limit.measure) != (subject.compiled == nullptr)) continue;
        used_.insert(&limit);
        has_spill_rule |= limit.measure == Measure::Spills;
        if (auto finding = limit_finding(subject, before, limit, rule.severity)) found.push_back(*finding);
      }
    }
    if (!has_spill_rule && subject.figures.spill_store_bytes > 0U) {
      if (auto finding = limit_finding(subject, before, {Measure::Spills, 0}, Severity::Warning))
        found.push_back(*finding);
    }
    for (Finding& finding : found) {
      finding.kernel = position;
      add(std::move(finding));
    }
    for (const GateLaunch& launch : config_.launches) {
      if (!used_.contains(&launch.kernels) && selects(launch.kernels, subject)) used_.insert(&launch.kernels);
    }
  }

  void add(Finding finding) {
    for (const GateWaiver& waiver : config_.waivers) {
      const bool covers = waiver.checks.empty() || std::ranges::count(waiver.checks, finding.check) > 0;
      if (!covers || finding.severity == Severity::Note) continue;
      if (finding.kernel ? selects(waiver.kernels, subjects_[*finding.kernel])
                         : waiver.kernels.names.empty()) {
        used_.insert(&waiver);
        finding.waiver = waiver.reason;
      }
    }
    findings_.push_back(std::move(finding));
  }

  void add(Severity severity, Check check, const FilePlace& place, std::string message,
           std::string remedy = {}) {
    add({severity, check, std::move(message), std::move(remedy), false, std::nullopt, place, {}});
  }

  std::vector<Finding> finish() {
    for (const GateLaunch& launch : config_.launches) report_if_unmatched("launch", launch.kernels);
    for (const GateRule& rule : config_.rules) {
      report_if_unmatched("rule", rule.kernels);
      const auto idle =
          std::ranges::find_if(rule.limits, [&](const GateLimit& l) { return !used_.contains(&l); });
      if (!used_.contains(&rule.kernels) || idle == rule.limits.end()) continue;
      const bool needs_launch = is_predicted(idle->measure);
      add(rule.severity, Check::Config, rule.kernels.place,
          needs_launch
              ? "the rule's limits on conflicts, coalescing or time need a prediction, and its kernels have "
                "none"
              : "the rule's limits on resources need the compiler's figures, and its kernels have none",
          needs_launch ? "Add a [[launch]] with the `file` of its launch."
                       : "Give the build log or the binary.");
    }
    for (const GateWaiver& waiver : config_.waivers) {
      if (used_.contains(&waiver)) continue;
      add(Severity::Note, Check::Config, waiver.kernels.place, "the waiver waives nothing", "Remove it.");
    }
    std::ranges::stable_sort(findings_, {},
                             [](const Finding& f) { return std::pair(!f.waiver.empty(), f.severity); });
    return std::move(findings_);
  }

 private:
  void report_if_unmatched(std::string_view what, const KernelSelector& selector) {
    if (used_.contains(&selector)) return;
    std::string message =
        fmt::format("the {} for {} matches no kernel", what,
                    selector.names.empty() ? "all kernels" : quote(join(selector.names, "', '")));
    if (!selector.target.empty()) message += " on " + quote(selector.target);
    std::vector<std::string> names;
    for (const GateSubject& subject : subjects_) names.emplace_back(without_signature(subject.figures.name));
    if (selector.target.empty() && !selector.names.empty())
      message += did_you_mean(selector.names.front(), names);
    add(Severity::Warning, Check::Config, selector.place, message);
  }

  const GateConfig& config_;
  const std::vector<GateSubject>& subjects_;
  std::set<const void*> used_;
  std::vector<Finding> findings_;
};

// Kernels that came, went or changed do not fail the gate, but the baseline guards them only once rewritten.
void report_baseline_drift(const std::vector<GateSubject>& subjects,
                           const std::vector<KernelFigures>& baseline,
                           const std::vector<const KernelFigures*>& pairs, const std::string& path,
                           GateJudge& judge) {
  std::set<std::string_view> added, gone, changed;
  const std::set<const KernelFigures*> paired(pairs.begin(), pairs.end());
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const KernelFigures& now = subjects[i].figures;
    if (pairs[i] == nullptr) {
      added.insert(now.name);
    } else if (now.blocks_per_sm > pairs[i]->blocks_per_sm ||
               (now.spill_store_bytes && now.spill_store_bytes < pairs[i]->spill_store_bytes)) {
      changed.insert(now.name);
    }
  }
  for (const KernelFigures& entry : baseline) {
    if (!paired.contains(&entry)) gone.insert(entry.name);
  }
  const std::string rewrite = "Write the baseline again to keep this.";
  if (std::ranges::count(pairs, nullptr) == std::ssize(pairs)) {
    return judge.add(Severity::Warning, Check::Baseline, {path},
                     "no kernel has the name and target of one in the baseline, so nothing was compared");
  }
  if (!added.empty())
    judge.add(Severity::Note, Check::Baseline, {path}, "new: " + some_names(added), rewrite);
  if (!changed.empty())
    judge.add(Severity::Note, Check::Baseline, {path}, "better: " + some_names(changed), rewrite);
  if (!gone.empty()) {
    judge.add(
        Severity::Warning, Check::Baseline, {path},
        "in the baseline but not in the input: " + some_names(gone),
        "If they were not removed, the build was partly cached: check its binaries instead of its log.");
  }
}

GateConfig effective_config(const CheckRequest& request) {
  if (request.accept && request.write_baseline.empty()) throw InputError("--accept needs --write-baseline");
  GateConfig config = request.config.empty() ? GateConfig{} : read_gate_config(request.config);
  if (!request.gpus.empty()) config.gpus = request.gpus;
  if (request.block_threads) config.block_threads = request.block_threads;
  // The configuration may name the baseline that this run is the first to write.
  if (!request.write_baseline.empty() && !is_file(config.baseline)) config.baseline.clear();
  if (!request.baseline.empty()) config.baseline = request.baseline;
  return config;
}

// A launch file gives its shape to the compiled kernel too.
std::vector<GateLaunch> launches_of(const GateConfig& config, const std::vector<GateSubject>& predicted) {
  std::vector<GateLaunch> launches = config.launches;
  for (const GateSubject& subject : predicted) {
    const BlockResources& block = subject.block;
    launches.push_back({{{subject.symbol}, to_lower(subject.figures.gpu)},
                        block.threads,
                        subject.figures.dynamic_smem,
                        block.cluster_size,
                        block.carveout_percent,
                        block.opt_in});
  }
  return launches;
}

// A kernel whose block nobody names is judged at the block that the baseline had.
void settle_assumed_blocks(std::vector<GateSubject>& subjects, const std::vector<const KernelFigures*>& pairs,
                           std::vector<std::string>& assumptions) {
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    if (!subjects[i].block_is_assumed) continue;
    if (pairs[i] != nullptr && pairs[i]->block_threads > 0U &&
        pairs[i]->block_threads != subjects[i].block.threads) {
      place_subject(subjects[i], *pairs[i]->block_threads);
    }
    add_note(assumptions, fmt::format("blocks of {} threads, where no --block or [[launch]] says otherwise",
                                      subjects[i].block.threads));
  }
}

}  // namespace

CheckResult check_kernels(const CheckRequest& request) {
  const GateConfig config = effective_config(request);
  const std::vector<KernelFigures> baseline =
      config.baseline.empty() ? std::vector<KernelFigures>{} : read_baseline(config.baseline);
  const ResourceSet resources =
      request.paths.empty() && !config.launch_files.empty()
          ? ResourceSet{}
          : read_resources(request.paths, config.gpus.size() == 1 ? config.gpus.front().architecture : "");

  CheckResult result{.config = config.file, .baseline = config.baseline};
  TargetArchitectures architectures;
  std::vector<GateSubject> predicted = predicted_subjects(config, result.assumptions);
  std::vector<GateSubject> subjects =
      compiled_subjects(resources, config, launches_of(config, predicted), architectures, result.assumptions);
  std::ranges::move(predicted, std::back_inserter(subjects));
  const std::vector<const KernelFigures*> pairs = pair_with_baseline(subjects, baseline);
  settle_assumed_blocks(subjects, pairs, result.assumptions);

  GateJudge judge(config, subjects);
  // The baseline lists a device function only while it spills.
  const KernelFigures without_spills{.spill_store_bytes = 0};
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const bool is_new_spill = subjects[i].is_function && pairs[i] == nullptr && !config.baseline.empty();
    judge.judge(i, is_new_spill ? &without_spills : pairs[i]);
  }
  for (const std::string& error : resources.errors) judge.add(Severity::Error, Check::Compiler, {}, error);
  for (const std::string& note : resources.notes) judge.add(Severity::Note, Check::Compiler, {}, note);
  if (!config.baseline.empty()) report_baseline_drift(subjects, baseline, pairs, config.baseline, judge);
  result.findings = judge.finish();

  result.kernels.reserve(subjects.size());
  for (GateSubject& subject : subjects) result.kernels.push_back(std::move(subject.figures));
  // A build that failed lists only some of its kernels, so it cannot be accepted.
  const bool is_accepted = request.accept && resources.errors.empty();
  result.passed =
      is_accepted || std::ranges::none_of(result.findings, [&](const Finding& finding) {
        return finding.counts_as(Severity::Error) || (request.strict && finding.counts_as(Severity::Warning));
      });
  if (!request.write_baseline.empty() && result.passed) {
    write_file(request.write_baseline, baseline_text(result.kernels));
    result.written_baseline = request.write_baseline;
  }
  return result;
}

}  // namespace warpwise
