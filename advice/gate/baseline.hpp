// The baseline file: JSON with a version, sorted, one kernel a line, with no paths, dates or hashes.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "advice/gate/findings.hpp"

namespace warpwise {

// The members of KernelFigures by their names in JSON, for the baseline and the report alike.
template <class T>
using FigureField = std::pair<const char*, T KernelFigures::*>;
inline constexpr std::array<FigureField<std::string>, 5> figure_texts{{
    {"name", &KernelFigures::name},
    {"target", &KernelFigures::target},
    {"gpu", &KernelFigures::gpu},
    {"variant", &KernelFigures::variant},
    {"level", &KernelFigures::level},
}};
inline constexpr std::array<FigureField<Amount>, 8> figure_amounts{{
    {"block_threads", &KernelFigures::block_threads},
    {"regs", &KernelFigures::regs},
    {"static_smem", &KernelFigures::static_smem},
    {"dynamic_smem", &KernelFigures::dynamic_smem},
    {"barriers", &KernelFigures::barriers},
    {"stack_bytes", &KernelFigures::stack_bytes},
    {"spill_store_bytes", &KernelFigures::spill_store_bytes},
    {"blocks_per_sm", &KernelFigures::blocks_per_sm},
}};
inline constexpr std::array<FigureField<std::optional<double>>, 4> figure_numbers{{
    {"occupancy", &KernelFigures::occupancy},
    {"time_us", &KernelFigures::time_us},
    {"conflict_degree", &KernelFigures::conflict_degree},
    {"coalescing", &KernelFigures::coalescing},
}};

std::string baseline_text(const std::vector<KernelFigures>& kernels);

std::vector<KernelFigures> read_baseline(const std::string& path);

}  // namespace warpwise
