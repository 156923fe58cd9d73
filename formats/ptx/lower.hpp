// The passes that make PTX resemble the machine code that ptxas would make of it. None changes what it means.
#pragma once

#include <cstdint>

#include "formats/ptx/routine.hpp"

namespace warpwise::ptx {

// Drops unreachable blocks and needless jumps, and joins blocks that always follow one another.
void tidy_blocks(Routine& routine);
// Replaces short forward branches by guards.
void predicate_short_branches(Routine& routine);
// Charges the two instructions that bring a divergent warp together again.
void charge_reconvergence(Routine& routine);

// Propagates copies and constants, and reads parameters and constants at fixed addresses as operands.
void propagate(Routine& routine, int sm);
// Moves loads from the constant bank to the uniform datapath, where all lanes agree on the address.
void fold_uniform_loads(Routine& routine);
void remove_dead_code(Routine& routine);
// Gives both sides of a move the same register, where their lives allow.
void coalesce_moves(Routine& routine);

void unroll_loops(Routine& routine);
// Stops issuing what the machine does as part of another instruction.
void fuse_instructions(Routine& routine);
void merge_shared_accesses(Routine& routine);

// The most 32-bit registers that are live at once.
std::uint32_t register_pressure(const Routine& routine);
// Leaves each node one letter of its recipe. From here on `uses` and `defs` hold more than the meaning shows.
void expand_recipes(Routine& routine);
// Orders each block by its critical path, which hoists loads, as far as that many registers allow.
void schedule(Routine& routine, std::uint32_t registers);

}  // namespace warpwise::ptx
