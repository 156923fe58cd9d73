// What one step of a plan does to values that are terms.
#pragma once

#include <vector>

#include "executor/contents.hpp"
#include "executor/plan.hpp"
#include "executor/symbolic/paths.hpp"
#include "executor/symbolic/terms.hpp"
#include "ir/launch.hpp"

namespace warpwise::inline executor {

// `values` has a term for each of the plan's places. One more for each of shared, local and global memory
// depends on all that the kernel has stored there.
class StepTerms {
 public:
  StepTerms(const Program& program, const Plan& plan, const Launch& launch, const LaunchMemory& memory,
            TermGraph& graph);

  [[nodiscard]] std::size_t place_count() const { return plan_.value_count + memory_places; }
  [[nodiscard]] std::vector<Place> carried_places(std::uint32_t loop) const;
  [[nodiscard]] bool is_global_access(const Step& step) const;

  TermId value_at(const std::vector<TermId>& values, Place place);
  TermId guard_of(const Step& step, const std::vector<TermId>& values);
  void compute(const Step& step, TermId guard, std::vector<TermId>& values);
  // `condition` is the last on the way to the step.
  void move_data(const Step& step, TermId guard, TermId condition, std::vector<TermId>& values);
  [[nodiscard]] const std::vector<ParameterLoad>& parameter_loads() const { return parameter_loads_; }

 private:
  static constexpr Place memory_places = 3;

  [[nodiscard]] Place stored_in(Space space) const;
  TermId special(SpecialValue which);
  TermId load(Space space, TermId address, Type type);
  void assign(std::vector<TermId>& values, Place place, TermId value, TermId guard);

  const Program& program_;
  const Plan& plan_;
  const Launch& launch_;
  const LaunchMemory& memory_;
  TermGraph& graph_;
  std::vector<ParameterLoad> parameter_loads_;
  std::uint64_t known_buffers_ = 0;  // see Term::buffers
  bool any_known_ = false;           // of buffers and variables
};

}  // namespace warpwise::inline executor
