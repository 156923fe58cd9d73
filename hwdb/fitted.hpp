// The constants of the model that no microbenchmark isolates. They are the same for every GPU, and are fitted
// together on the measured launches. Values are in hwdb/fitted/model.toml.
#pragma once

#include <span>
#include <string_view>

namespace warpwise::inline hwdb {

struct Fitted {
  // Busy resources hold each other up, by a p-norm of this exponent in which the others have this weight.
  double interference_exponent = 0;
  double part_weight = 0;
  // Of the time that one warp leaves a scheduler's pipes idle, n warps leave this share over the root of n.
  double pipe_weight = 0;
  double register_lag_cycles = 0;  // by which a bank's reads may fall behind issue
  double load_word_slots = 0;      // issue slots that each further word of a load's result takes

  // The first wave lies this far from random phases towards lockstep, and keeps that for this many long
  // waits.
  double in_step_share = 0, phases_in_step = 0;
  double half_loss_phases = 0;  // a path with this many long waits has half the loss
  double stagger_share = 0;     // of the time to dispatch a wave, the part that staggers one SM's blocks
  double drift_exponent = 0;    // more blocks on an SM drift apart sooner, by this power
  double loss_overlap = 0;      // of lockstep's and interference's losses, the smaller counts by this share
  double exposed_fetch_share = 0;  // of a first instruction fetch, what no other stall hides

  double l2_in_step_share = 0;  // of the first wave's reads and writes, those that do not overlap in L2
  // Of a block's path, what a launch loses at its end if L2, or the schedulers, are always busy before that.
  double l2_ending_share = 0, scheduler_ending_share = 0;
  double pairing_utilisation = 0;  // of the schedulers, from which the two blocks of an SM end together
  double met_block_share = 0;      // of the work of the other resident blocks, what a block queues behind

  double independent_miss_share = 0;  // of loads that are awaited together, those that miss L2 independently
  double backed_up_share = 0;         // of the other requests to L2, those that wait behind contended atomics

  double spread_per_queue_cycle = 0;  // what a wait for DRAM adds to its latency's standard deviation
  // A copy's reads wait longer than plain ones. That was measured both as a longer queue and as a wait for
  // the bus to turn round, and neither form fits the whole curve; this is the first one's weight.
  double copy_queue_weight = 0;
  // DRAM's queues are finite, so loads do reach its rate: the wait is q u / (1 - this * u).
  double dram_queue_fill = 0;
  double l2_input_queue_cycles = 0;  // q for loads that queue behind stores

  // A warp may run this far ahead of a queue before it has to wait for room in it.
  double port_queue_cycles = 0, constant_queue_cycles = 0;

  // Of a small footprint, what L2's fullest slice holds more than the mean one.
  double slice_excess_bytes = 0;

  double group_order_exponent = 0;    // 1 if the groups of SMs took strict turns at blocks, 0 if the SMs did
  double waiting_loads_exponent = 0;  // how sharply L1's limit on waiting loads sets in

  // Blocks start in step, and each wave spreads their starts by this share of a block's life.
  double wave_drift = 0;
  double crowded_wave_drift = 0;  // added to that where many blocks compete for an SM
  // A scheduler favours its oldest warps, so only this share of the resident blocks' local memory is in use
  // at a time.
  double local_l1_share = 0, local_l2_share = 0;
  // Equal reads of several SMs merge on their way while their blocks are in step. After the first wave, this
  // share of the blocks that do not follow each other start so.
  double later_merged_share = 0;
  double half_merged_rounds = 0;       // of a loop, after which half of them have drifted apart
  double lone_block_merged_share = 0;  // that never do, where each has an SM to itself
  double fully_merged_share = 0;       // in step, from which as many merge as can
  double queued_merged_share = 0;      // of the rest, those that catch up while they queue for a busy L2
  // A warp's stores merge while they queue. This share leaves early even so, and all do once the requests
  // that take turns have too many lines.
  double least_unmerged_share = 0, lines_always_held = 0, lines_never_held = 0;
  double most_warps_in_turn = 0;  // when the way to L2 is always busy

  double most_waiting_sharers = 0;  // blocks that wait for one fetch from DRAM
  double lines_per_dram_draw = 0;   // lines this close have one latency
  // Neighbouring blocks start together, so the halves of a line mostly meet in L2. This share does not.
  double lone_granule_share = 0;
  double half_drift_rounds = 0;  // in a loop they drift apart, half-way after this many rounds
};

struct FittedField {
  std::string_view key;
  double Fitted::*member;
};

std::span<const FittedField> fitted_fields();

// As bundled.
const Fitted& fitted_constants();

}  // namespace warpwise::inline hwdb
