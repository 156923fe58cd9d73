#include "hwdb/fitted.hpp"

#include "hwdb/names.hpp"
#include "support/toml.hpp"

namespace warpwise::inline hwdb {

std::span<const FittedField> fitted_fields() {
// A macro, so that a key cannot differ from the member that it names.
#define WARPWISE_FITTED_FIELD(name) \
  FittedField { #name, &Fitted::name }
  static constexpr FittedField fields[] = {
      WARPWISE_FITTED_FIELD(interference_exponent),
      WARPWISE_FITTED_FIELD(pipe_weight),
      WARPWISE_FITTED_FIELD(register_lag_cycles),
      WARPWISE_FITTED_FIELD(load_word_slots),
      WARPWISE_FITTED_FIELD(part_weight),
      WARPWISE_FITTED_FIELD(in_step_share),
      WARPWISE_FITTED_FIELD(phases_in_step),
      WARPWISE_FITTED_FIELD(half_loss_phases),
      WARPWISE_FITTED_FIELD(stagger_share),
      WARPWISE_FITTED_FIELD(drift_exponent),
      WARPWISE_FITTED_FIELD(loss_overlap),
      WARPWISE_FITTED_FIELD(exposed_fetch_share),
      WARPWISE_FITTED_FIELD(l2_in_step_share),
      WARPWISE_FITTED_FIELD(l2_ending_share),
      WARPWISE_FITTED_FIELD(scheduler_ending_share),
      WARPWISE_FITTED_FIELD(pairing_utilisation),
      WARPWISE_FITTED_FIELD(met_block_share),
      WARPWISE_FITTED_FIELD(independent_miss_share),
      WARPWISE_FITTED_FIELD(backed_up_share),
      WARPWISE_FITTED_FIELD(spread_per_queue_cycle),
      WARPWISE_FITTED_FIELD(copy_queue_weight),
      WARPWISE_FITTED_FIELD(dram_queue_fill),
      WARPWISE_FITTED_FIELD(l2_input_queue_cycles),
      WARPWISE_FITTED_FIELD(port_queue_cycles),
      WARPWISE_FITTED_FIELD(constant_queue_cycles),
      WARPWISE_FITTED_FIELD(group_order_exponent),
      WARPWISE_FITTED_FIELD(waiting_loads_exponent),
      WARPWISE_FITTED_FIELD(wave_drift),
      WARPWISE_FITTED_FIELD(crowded_wave_drift),
      WARPWISE_FITTED_FIELD(local_l1_share),
      WARPWISE_FITTED_FIELD(local_l2_share),
      WARPWISE_FITTED_FIELD(later_merged_share),
      WARPWISE_FITTED_FIELD(half_merged_rounds),
      WARPWISE_FITTED_FIELD(lone_block_merged_share),
      WARPWISE_FITTED_FIELD(fully_merged_share),
      WARPWISE_FITTED_FIELD(queued_merged_share),
      WARPWISE_FITTED_FIELD(least_unmerged_share),
      WARPWISE_FITTED_FIELD(lines_always_held),
      WARPWISE_FITTED_FIELD(lines_never_held),
      WARPWISE_FITTED_FIELD(most_warps_in_turn),
      WARPWISE_FITTED_FIELD(most_waiting_sharers),
      WARPWISE_FITTED_FIELD(lines_per_dram_draw),
      WARPWISE_FITTED_FIELD(lone_granule_share),
      WARPWISE_FITTED_FIELD(half_drift_rounds),
      WARPWISE_FITTED_FIELD(slice_excess_bytes),
  };
#undef WARPWISE_FITTED_FIELD
  return fields;
}

const Fitted& fitted_constants() {
  static const Fitted constants = [] {
    const Toml file = parse_toml(find_embedded("fitted/model")->text, "hwdb/fitted/model.toml");
    Fitted read;
    for (const FittedField& field : fitted_fields())
      read.*field.member = file.at("constants").at(field.key).at("value").as_number();
    return read;
  }();
  return constants;
}

}  // namespace warpwise::inline hwdb
