// The outcomes of a search so far, kept so that it can go on after an interruption.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advice/tune/evaluate.hpp"

namespace warpwise {

inline constexpr int progress_file_version = 1;

using OutcomeSlots = std::vector<std::optional<TuneOutcome>>;  // parallel to the points

// Fills the slots of the points that the file has; a missing file has none. Throws InputError for a file that
// is damaged, newer, or of a search with other inputs.
void read_progress(const std::string& path, const Job& job, const Gpu& gpu,
                   const std::vector<TunePoint>& points, OutcomeSlots& outcomes);

// Failed points are left out, since their cause (a full disk, a missing tool) may pass.
void write_progress(const std::string& path, const OutcomeSlots& outcomes);

}  // namespace warpwise
