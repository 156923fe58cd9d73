#include "jobs/run/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "frontends/resources/names.hpp"
#include "frontends/resources/short_names.hpp"
#include "jobs/program/index_data.hpp"
#include "jobs/run/device_facts.hpp"
#include "jobs/run/guesses.hpp"
#include "jobs/run/launch_inputs.hpp"
#include "support/strings.hpp"

namespace warpwise::inline jobs::standin {
namespace {

// A series of equal launches gets its own data this many times. After that the data is read again at
// intervals of a sixteenth of the count, so that a long solver costs few predictions and no values but those
// it reads.
constexpr std::uint64_t launches_with_own_data = 32, readings_per_doubling = 16;

double warps_of(const KernelLaunch& launch) {
  const std::uint64_t block_warps = (launch.block.count() + warp_lanes - 1) / warp_lanes;
  return static_cast<double>(launch.grid.count()) * static_cast<double>(block_warps);
}

// In warp instructions, without a sample. Warps with much of a tensor each must loop over it.
double estimated_instructions(const KernelLaunch& launch, const Program& program, const Blocks& writes) {
  constexpr double usual_instructions = 64, looping_bytes = 2048, bytes_an_instruction = 2,
                   most_instructions = 4096;
  const double warps = warps_of(launch);
  double each = std::min(usual_instructions, static_cast<double>(program.instructions.size()));
  for (const HeapBlock* const block : writes) {
    if (const double bytes = static_cast<double>(block->range.bytes) / warps;
        block->is_tensor && bytes > looping_bytes)
      each = std::max(each, std::min(bytes / bytes_an_instruction, most_instructions));
  }
  return warps * each;
}

// The blocks alone, for work on tensors whose addresses others may have by now.
DeviceMemory memory_of(std::initializer_list<const Blocks*> lists) {
  DeviceMemory memory;
  for (const Blocks* const blocks : lists) {
    for (const HeapBlock* const block : *blocks) memory.add(block->buffer);
  }
  return memory;
}

std::string shape_key(const KernelLaunch& launch) {
  return fmt::format("{} {} {}", to_string(launch.grid), to_string(launch.block),
                     launch.dynamic_shared_bytes);
}

}  // namespace

Launcher::Launcher(ProcessMemory& memory, LaunchEffects& effects, LoadedModule& module,
                   const CubinFunction& function)
    : memory_(memory),
      effects_(effects),
      module_(module),
      function_(function),
      name_(shortened_kernel_name(without_signature(readable_kernel_name(function.symbol)))),
      timed_layout_(module.code.timed_layout(function)),
      facts_(facts_of_kernel(module.code.cubin(), function, memory.session.gpu())) {
  facts_[device_calls::ptx_version] = static_cast<std::int32_t>(module.code.virtual_architecture());
}

device_calls::Status Launcher::set_attribute(std::uint64_t attribute, std::int32_t value) {
  using enum device_calls::KernelAttribute;
  const SharedMemory& shared = memory_.session.gpu().shared;
  const std::int64_t room =
      std::int64_t{std::max(shared.opt_in_bytes, shared.per_block_bytes)} - facts_[static_shared];
  const std::int64_t least = attribute == carveout ? -1 : 0;
  const std::int64_t most = attribute == carveout ? 100 : attribute == max_dynamic_shared ? room : UINT16_MAX;
  if (attribute < max_dynamic_shared || attribute >= facts_.size() || value < least || value > most)
    return device_calls::invalid_value;
  facts_[attribute] = value;
  return device_calls::success;
}

Launcher::Residents Launcher::residents(std::uint64_t threads, std::uint64_t dynamic_shared_bytes,
                                        std::uint64_t cluster) const {
  const Gpu& gpu = memory_.session.gpu();
  if (threads == 0 || threads > gpu.limits.threads_per_block || cluster > gpu.clusters.max_size ||
      dynamic_shared_bytes > static_cast<std::uint64_t>(facts_[device_calls::max_dynamic_shared]))
    return {};
  BlockResources block = resources_of_block(function_, facts_, threads, dynamic_shared_bytes);
  block.cluster_size = static_cast<std::uint32_t>(cluster);
  const Occupancy occupancy = compute_occupancy(gpu, block);
  return {occupancy.blocks_per_sm, resident_blocks(gpu, block, occupancy)};
}

std::pair<device_calls::Status, std::string> Launcher::obstacle(
    const device_calls::LaunchRequest& request) const {
  using enum device_calls::Status;
  const Gpu& gpu = memory_.session.gpu();
  const Dim3 &grid = request.grid, &cluster = request.cluster;
  const std::uint64_t threads = request.block.count();
  if (grid.count() == 0 || threads == 0) return {invalid_configuration, "its grid or block is empty"};
  if (std::string why = shape_obstacle(gpu, grid, request.block); !why.empty())
    return {invalid_configuration, why};
  if (const std::int32_t most = facts_[device_calls::max_threads];
      threads > static_cast<std::uint64_t>(most)) {
    return {threads > gpu.limits.threads_per_block ? invalid_configuration : out_of_resources,
            fmt::format("a block of it can have {} threads, not {}", most, threads)};
  }
  if (const std::int32_t most = facts_[device_calls::max_dynamic_shared];
      request.dynamic_shared_bytes > static_cast<std::uint64_t>(most)) {
    return {invalid_value,
            fmt::format("it asks for {} B of dynamic shared memory, and its attribute allows {} B",
                        request.dynamic_shared_bytes, most)};
  }
  const std::uint64_t largest =
      facts_[device_calls::non_portable_cluster] != 0 ? gpu.clusters.max_size : gpu.clusters.portable_size;
  if (cluster.count() != 1 && (cluster.count() == 0 || cluster.count() > largest || grid.x % cluster.x != 0 ||
                               grid.y % cluster.y != 0 || grid.z % cluster.z != 0))
    return {invalid_cluster_size,
            fmt::format("a grid of {} cannot have clusters of {}", to_string(grid), to_string(cluster))};
  if (request.cooperative) {
    const std::uint64_t most = residents(threads, request.dynamic_shared_bytes, 0).in_all;
    if (grid.count() > most)
      return {cooperative_launch_too_large, fmt::format("only {} of its blocks are resident at once", most)};
  }
  return {success, ""};
}

device_calls::LaunchRequest Launcher::with_own_cluster(device_calls::LaunchRequest request) const {
  using enum device_calls::KernelAttribute;
  const auto fact = [&](device_calls::KernelAttribute which) {
    return static_cast<std::uint32_t>(std::max(facts_[which], 1));
  };
  if (request.cluster.count() == 1) request.cluster = {fact(cluster_x), fact(cluster_y), fact(cluster_z)};
  return request;
}

bool Launcher::accepts(const device_calls::LaunchRequest& request) const {
  return obstacle(with_own_cluster(request)).first == device_calls::success;
}

void Launcher::start_reading(Workers& workers) {
  if (reading_.valid()) return;
  reading_ =
      workers.submit([&code = module_.code, &symbol = function_.symbol, variables = module_.variables] {
        return ExactKernel(code.program_for_values(symbol), variables);
      });
}

bool Launcher::is_being_read() const {
  return reading_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void Launcher::decode() {
  if (exact_ || !why_not_computed_.empty()) return;
  try {
    exact_ = reading_.get();
  } catch (const InputError& error) {
    why_not_computed_ = fmt::format("{} could not be read ({})", name_, error.what());
    return;
  }
  const Program& program = exact_->program();
  for (const Instruction& instruction : program.instructions) {
    prints_ = prints_ || instruction.untimed == Untimed::Print;
    uses_surfaces_ = uses_surfaces_ || instruction.image == ImageAccess::Surface;
    if (instruction.action != Action::Trap || !instruction.issued) continue;
    may_trap_ = true;
    asserts_ = asserts_ || to_lower(instruction.name).starts_with("call");
  }
  for (const Variable& variable : program.variables) {
    if (module_.unlinked.erase(variable.name) == 0) continue;
    HeapBlock& block = memory_.heap.at(module_.variables.at(variable.name));
    // What the host has stored there already is known, and stays.
    const std::vector<std::uint8_t> contents = initial_contents(program, variable, module_.variables);
    for (std::uint64_t at = 0; at < std::min<std::uint64_t>(contents.size(), block.range.bytes); ++at) {
      if (block.buffer->first_unknown(at, 1)) block.buffer->bytes()[at] = contents[at];
    }
    block.buffer->set_known(0, block.buffer->bytes().size());
  }
}

Launch Launcher::for_values(const KernelLaunch& launch) const {
  KernelLaunch bare = without_data(launch);
  bare.allocations.clear();
  lay_out_again(bare, timed_layout_, exact_->program().parameters);
  return to_launch(bare);
}

// A pointer that a kernel loads may lead anywhere, which would tie it to all of a framework's tensors. It is
// taken to come from a small table that the parameters name.
DeviceMemory Launcher::tensors_in_reach(const Blocks& named) const {
  constexpr std::uint64_t largest_table_bytes = 64 << 10;
  Heap& heap = memory_.heap;
  DeviceMemory memory = memory_of({&named});
  for (const Variable& variable : exact_->program().variables) {
    if (const auto found = module_.variables.find(variable.name); found != module_.variables.end())
      memory.add(heap.at(found->second).buffer);
  }
  for (HeapBlock* const table : exact_->follows_loaded_pointers() ? named : Blocks()) {
    if (table->range.bytes > largest_table_bytes || is_lost(table) || !memory_.owed.is_cheap_to_settle(table))
      continue;
    memory_.owed.settle({table});
    for (std::uint64_t at = 0, word = 0; at + sizeof word <= table->range.bytes; at += sizeof word) {
      std::memcpy(&word, &table->buffer->bytes()[at], sizeof word);
      if (const HeapBlock* const block = heap.find(word)) memory.add(block->buffer);
    }
  }
  return memory;
}

// A framework's floats steer little but tests for special values, and would cost the whole model to compute.
bool Launcher::holds_indices(HeapBlock* tensor, std::size_t argument) {
  constexpr std::uint64_t glance_bytes = 4096;
  // Zeros may be floats. Where pointers could not be followed, every tensor seems to steer.
  const std::uint64_t largest_blank_bytes = exact_->follows_loaded_pointers() ? 1 << 10 : 1 << 20;
  constexpr double least_share = 0.5;
  if (float_arguments_.contains(argument) || is_lost(tensor) || !memory_.owed.is_cheap_to_settle(tensor))
    return false;
  memory_.owed.settle({tensor});
  if (is_lost(tensor)) return false;
  const auto* const bytes = reinterpret_cast<const char*>(tensor->buffer->bytes().data());
  const IndexTest test =
      test_words({bytes, std::min(glance_bytes, tensor->range.bytes)}, tensor->range.address);
  if (test.index_share() < least_share) float_arguments_.insert(argument);
  return test.index_share() >= least_share &&
         (!test.has_only_zeros() || tensor->range.bytes <= largest_blank_bytes);
}

Launcher::Touched Launcher::touched_by(const KernelLaunch& launch, const Blocks& named) {
  decode();
  if (!exact_) return {named, named, named};
  const bool has_tensors = std::ranges::any_of(named, &HeapBlock::is_tensor);
  const auto is_compilers = [](const HeapBlock* block) {
    return is_compilers_variable(block->symbol, block->range.bytes);
  };
  const DeviceMemory tensors = has_tensors ? tensors_in_reach(named) : DeviceMemory();
  const auto footprint = exact_->footprint(for_values(launch), has_tensors ? tensors : memory_.heap.memory());
  const auto live = [&](const std::vector<std::uint64_t>& bases) {
    Blocks blocks;
    for (const std::uint64_t base : bases) {
      if (HeapBlock& block = memory_.heap.at(base); block.is_live) blocks.push_back(&block);
    }
    return blocks;
  };
  Blocks steers = live(footprint.steers), writes = live(footprint.writes);
  if (has_tensors) std::erase_if(writes, is_compilers);
  std::erase_if(steers, [&](HeapBlock* block) {
    if (has_tensors && is_compilers(block)) return true;
    return block->is_tensor && !(std::ranges::binary_search(footprint.indexes, block->range.address) &&
                                 holds_indices(block, std::ranges::find(named, block) - named.begin()));
  });
  return {live(footprint.reads), writes, steers, footprint.writes.size() == memory_.heap.blocks().size(),
          !footprint.steers.empty() || !exact_->indexes_parameters()};
}

SharedLaunch Launcher::with_steering_data(KernelLaunch launch, const Blocks& steers, Series& series) {
  Session& session = memory_.session;
  memory_.owed.notice_host_writes(steers);
  std::vector<std::uint64_t> versions;
  for (const HeapBlock* const block : steers) versions.push_back(block->version);
  const std::uint64_t count = series.count++;
  if (series.last && series.generation == session.generation() &&
      series.last->allocations == launch.allocations) {
    if (versions == series.versions) return series.last;
    if (count >= launches_with_own_data && count % (std::bit_floor(count) / readings_per_doubling) != 0) {
      launch = *series.last;
      launch.data_is_borrowed = true;
      return std::make_shared<const KernelLaunch>(std::move(launch));
    }
  }
  memory_.owed.settle(steers);
  session.drop_copies_if_many();
  for (HeapBlock* const block : steers) add_known_data(launch, *block, module_.variables, session);
  series.versions = std::move(versions);
  series.generation = session.generation();
  return series.last = std::make_shared<const KernelLaunch>(std::move(launch));
}

void Launcher::stop_with_error(const ExactResult& result) {
  memory_.session.note("fault " + name_, fmt::format("{} has a fault ({}).", name_, result.message), true);
  // A GPU forgives a small overrun, so only a trap is passed on as an error.
  if (result.status == ExactStatus::Trap)
    effects_.error = asserts_ ? device_calls::failed_assert : device_calls::launch_failure;
}

// Nothing may ever read what a launch writes, but its program must hear of a failed assert. That rests only
// on the data that steers, which is up to date. So the launch runs on a copy of it, with all else unknown.
void Launcher::check_asserts(const KernelLaunch& launch, const Touched& touched) {
  constexpr std::uint64_t least_checked_launches = 4, glance_instructions = 1 << 15;
  Budget& budget = memory_.session.budget();
  if (budget.left_for_asserts == 0) return;
  DeviceMemory memory = memory_of({&touched.steers});
  for (const Blocks* const blocks : {&touched.reads, &touched.writes}) {
    for (const HeapBlock* const block : *blocks) {
      const bool steers = std::ranges::count(touched.steers, block) > 0;
      if (steers && blocks == &touched.reads) continue;
      const std::uint64_t size = block->buffer->bytes().size();
      const auto copy = blank_buffer(block->range.address, size);
      if (!copy) return;
      steers ? copy->copy_from(*block->buffer, 0, 0, size) : copy->set_unknown(0, size);
      memory.add(copy);
    }
  }
  // With no data to go by, a framework's asserts test its own parameters, which the first blocks show.
  const bool is_formality =
      touched.steers.empty() && std::ranges::any_of(touched.writes, &HeapBlock::is_tensor);
  const std::uint64_t most = budget.total_for_asserts() / least_checked_launches;
  const ExactResult result =
      exact_->run(for_values(launch), memory,
                  {.max_instructions = is_formality ? std::min(most, glance_instructions) : most,
                   .sm_count = memory_.session.gpu().device.sm_count});
  budget.left_for_asserts -= std::min(budget.left_for_asserts, result.instructions);
  if (result.status == ExactStatus::Trap) stop_with_error(result);
}

// A table of pointers in the parameters is seldom full, and its other places may still name old tensors. If
// no data steers the launch, a run on blank memory that lacks those shows whether it touches them.
bool Launcher::ignores(const KernelLaunch& launch, Touched& touched, const Blocks& inputs) const {
  constexpr std::uint64_t most_trial_instructions = 1 << 21;
  if (touched.needs_all) return false;
  DeviceMemory memory;
  for (const Blocks* const blocks : {&touched.reads, &touched.writes}) {
    for (const HeapBlock* const block : *blocks) {
      if (std::ranges::count(inputs, block) > 0) continue;
      const auto blank = blank_buffer(block->range.address, block->buffer->bytes().size());
      if (!blank) return false;
      memory.add(blank);
    }
  }
  const ExactResult result = exact_->run(for_values(launch), memory,
                                         {.max_instructions = most_trial_instructions,
                                          .threads = 1,
                                          .sm_count = memory_.session.gpu().device.sm_count});
  touched.needs_all = result.status != ExactStatus::Finished || !result.message.empty();
  return !touched.needs_all;
}

// The count of an earlier launch of the same shape, or else the sample's.
double Launcher::cost_of(const SharedLaunch& launch) {
  const auto [entry, is_new] = costs_.try_emplace(shape_key(*launch));
  if (!is_new) return entry->second;
  entry->second = warps_of(*launch) * static_cast<double>(exact_->program().instructions.size());
  try {
    const PreparedLaunch prepared = memory_.session.kernels().prepare(*launch);
    if (prepared.can_launch()) entry->second = exact_cost(make_workload(prepared, memory_.session.gpu()));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the run itself stops at the budget
  }
  return entry->second;
}

void Launcher::compute(const KernelLaunch& launch, const Touched& touched) {
  Session& session = memory_.session;
  Budget& budget = session.budget();
  const auto is_unknown = [](const HeapBlock* block) {
    return block->buffer->first_unknown(0, block->range.bytes).has_value();
  };
  const auto input = std::ranges::find_if(touched.reads, is_unknown);
  const std::string inherited = input != touched.reads.end() ? (*input)->why_unknown : "";
  // A run that fails spoils all that it could reach now, but newer blocks were not there when it was
  // launched.
  Blocks bystanders;
  const bool has_tensors = std::ranges::any_of(touched.reads, &HeapBlock::is_tensor) ||
                           std::ranges::any_of(touched.writes, &HeapBlock::is_tensor);
  constexpr std::uint64_t most_guess_instructions = 1 << 18;
  std::optional<DeviceMemory> guess =
      has_tensors ? guessed_copy(touched.reads, touched.writes) : std::nullopt;
  if (guess &&
      exact_->run(for_values(launch), *guess, {.max_instructions = most_guess_instructions}).status !=
          ExactStatus::Finished)
    guess.reset();
  DeviceMemory own = has_tensors ? memory_of({&touched.reads, &touched.writes}) : DeviceMemory();
  for (const AddressRange& range : touched.left_out) {
    const auto unknown = blank_buffer(range.address, range.bytes);
    if (!unknown) throw std::bad_alloc();
    unknown->set_unknown(0, range.bytes);
    own.add(unknown);
  }
  if (touched.may_write_anywhere && !has_tensors) {
    const std::set<HeapBlock*> written(touched.writes.begin(), touched.writes.end());
    for (auto& [base, block] : memory_.heap.blocks()) {
      if (!written.contains(&block) && block.buffer->state() == DeviceBuffer::State::Known)
        bystanders.push_back(&block);
    }
  }
  const ExactResult result = exact_->run(for_values(launch), has_tensors ? own : memory_.heap.memory(),
                                         {.max_instructions = budget.left,
                                          .sm_count = session.gpu().device.sm_count,
                                          .cancelled = session.is_cancelled()});
  for (HeapBlock* const block : bystanders) block->buffer->set_known(0, block->buffer->bytes().size());
  if (guess) {
    keep_guesses(*guess, touched.writes);
  } else if (input != touched.reads.end() || !result.message.empty()) {
    for (HeapBlock* const block : touched.writes) block->has_guess = false;
  }
  budget.left -= std::min(budget.left, result.instructions);
  effects_.printed += result.printed;
  std::string why = fmt::format("{} could not be computed ({})", name_, result.message);
  if (result.status == ExactStatus::Finished)
    costs_[shape_key(launch)] = static_cast<double>(result.instructions);
  if (result.status == ExactStatus::OverBudget) {
    why = fmt::format("{} used up the budget of {:.2g} warp instructions (--budget)", name_,
                      static_cast<double>(budget.total));
  } else if (is_fault(result.status) && !(has_tensors && result.status == ExactStatus::BadAddress)) {
    why = fmt::format("{} has a fault ({})", name_, result.message);
    stop_with_error(result);
  } else if (!inherited.empty()) {
    why = inherited;
  } else if (result.message.empty()) {
    return;
  }
  for (HeapBlock* const block : touched.writes) {
    if (block->buffer->state() != DeviceBuffer::State::Known) block->why_unknown = why;
  }
}

device_calls::Status Launcher::launch(device_calls::LaunchRequest request, const std::string& parameters) {
  using enum device_calls::KernelAttribute;
  Session& session = memory_.session;
  const auto stream = static_cast<std::uint32_t>(request.stream);
  request = with_own_cluster(request);
  if (const auto [status, why] = obstacle(request); status != device_calls::success) {
    session.add({UnpredictedCall{name_, "the launch failed: " + why}, stream, request.in_graph});
    return status;
  }
  const std::int32_t percent = request.carveout_percent >= 0 ? request.carveout_percent : facts_[carveout];
  KernelLaunch described{module_.code.timed_code(),
                         module_.code.image(),
                         function_.symbol,
                         request.grid,
                         request.block,
                         request.cluster,
                         static_cast<std::uint32_t>(request.dynamic_shared_bytes),
                         percent >= 0 ? std::optional(percent) : std::nullopt,
                         {parameters.begin(), parameters.end()}};
  const Blocks named = find_inputs(described, memory_.heap, module_.variables);
  lay_out_again(described, function_.parameters, timed_layout_);
  const Touched touched = touched_by(described, named);
  described.allocations = ranges_of({&named, &touched.reads, &touched.writes});
  const std::string key = key_of(described);
  Series& series = series_[key];
  const SharedLaunch earlier = series.last;
  const SharedLaunch launch = with_steering_data(std::move(described), touched.steers, series);
  if (may_trap_ && series.last != earlier) check_asserts(*launch, touched);
  session.add({launch, stream, request.in_graph});

  if (!exact_) {
    memory_.owed.add(forgetting(touched.writes, why_not_computed_));
  } else {
    const auto used = std::make_shared<Touched>(touched);
    const auto has_run = std::make_shared<bool>(false);
    memory_.owed.add({.reads = touched.reads,
                      .writes = touched.writes,
                      .run = [=, this] { *has_run = true, compute(*launch, *used); },
                      .name = name_,
                      .cost = [=, this] { return cost_of(launch); },
                      .key = prints_ ? "" : key,
                      .rough_cost = estimated_instructions(*launch, exact_->program(), touched.writes),
                      .do_without =
                          [used](HeapBlock* block) {
                            std::erase(used->reads, block);
                            used->left_out.push_back(block->range);
                          },
                      .ignores = [=, this](const Blocks& inputs) { return ignores(*launch, *used, inputs); }},
                     prints_);
    if (prints_ && !*has_run)
      session.note("print " + name_,
                   fmt::format("A launch of {} was not computed, so what it prints is missing.", name_));
  }
  if (uses_surfaces_) {
    Blocks surfaces;
    for (auto& [base, block] : memory_.heap.blocks()) {
      if (block.is_surface) surfaces.push_back(&block);
    }
    memory_.owed.add(forgetting(surfaces, name_ + " uses a surface, whose values are not computed"));
  }
  note_unknown_in_view(session, touched.writes);
  return device_calls::success;
}

}  // namespace warpwise::inline jobs::standin
