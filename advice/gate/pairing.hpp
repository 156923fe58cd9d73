// Finds each subject's entry in a baseline.
#pragma once

#include <vector>

#include "advice/gate/subject.hpp"

namespace warpwise {

// For each subject, the entry with its name, target and variant, or null. Among several, as file-local
// kernels of one name give, those that did not change pair up first.
std::vector<const KernelFigures*> pair_with_baseline(const std::vector<GateSubject>& subjects,
                                                     const std::vector<KernelFigures>& baseline);

}  // namespace warpwise
