#include "advice/gate/pairing.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace warpwise {
namespace {

// Each pass pairs what is alike in fewer ways than the last asked for.
enum class Likeness : std::uint8_t { Everything, Resources, Launch, Gpu, Identity };

auto pairing_key(const KernelFigures& kernel, Likeness likeness) {
  const bool resources = likeness <= Likeness::Resources;
  const bool launch = likeness == Likeness::Everything || likeness == Likeness::Launch;
  const auto only_if = [](bool wanted, Amount value) { return wanted ? value : std::nullopt; };
  return std::tuple(
      std::string_view(kernel.name), std::string_view(kernel.target), std::string_view(kernel.variant),
      likeness == Likeness::Identity ? std::string_view() : std::string_view(kernel.gpu),
      std::array{only_if(launch, kernel.block_threads), only_if(resources, kernel.regs),
                 only_if(resources, kernel.static_smem), only_if(resources, kernel.dynamic_smem),
                 only_if(resources, kernel.stack_bytes), only_if(resources, kernel.spill_store_bytes)});
}

}  // namespace

std::vector<const KernelFigures*> pair_with_baseline(const std::vector<GateSubject>& subjects,
                                                     const std::vector<KernelFigures>& baseline) {
  std::vector<const KernelFigures*> pairs(subjects.size()), entries;
  entries.reserve(baseline.size());
  for (const KernelFigures& entry : baseline) entries.push_back(&entry);
  // Namesakes among the subjects come in this order too.
  std::ranges::stable_sort(entries, {},
                           [](const KernelFigures* k) { return std::tie(k->regs, k->static_smem); });
  std::vector<bool> is_taken(baseline.size());
  for (const Likeness likeness :
       {Likeness::Everything, Likeness::Resources, Likeness::Launch, Likeness::Gpu, Likeness::Identity}) {
    if (std::ranges::find(pairs, nullptr) == pairs.end()) break;
    // In the last pass an entry may serve again, as for a second GPU that the baseline did not have.
    const bool is_last = likeness == Likeness::Identity;
    std::multimap<decltype(pairing_key({}, likeness)), const KernelFigures*> free;
    for (const KernelFigures* entry : entries) {
      if (is_last || !is_taken[entry - baseline.data()]) free.emplace(pairing_key(*entry, likeness), entry);
    }
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      if (pairs[i] != nullptr) continue;
      const auto key = pairing_key(subjects[i].figures, likeness);
      const auto found = free.lower_bound(key);
      if (found == free.end() || found->first != key) continue;
      const std::size_t position = found->second - baseline.data();
      if (is_last && is_taken[position] && found->second->gpu == subjects[i].figures.gpu) continue;
      pairs[i] = found->second;
      is_taken[position] = true;
      if (!is_last) free.erase(found);
    }
  }
  return pairs;
}

}  // namespace warpwise
