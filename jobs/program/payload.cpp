#include "jobs/program/payload.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "executor/run_sample.hpp"
#include "jobs/program/index_data.hpp"
#include "support/error.hpp"

namespace warpwise::inline jobs {
namespace {

constexpr int most_widenings = 3;
// The gaps between the sample's reads may hold leftovers of other data, which are blanked.
constexpr double least_index_share = 0.9;

// What one instruction read of one buffer or variable: elements at a stride, as of a field of structs.
struct ReadField {
  std::uint64_t low = 0, last = 0, stride = 0, element_bytes = 0;
  bool is_payload = false;
  std::uint64_t vector_bytes = 0, latest = 0,
                neighbours = 0;  // reads that lay one stride after the one before

  bool is_tensor_map = false;

  [[nodiscard]] std::uint64_t end() const { return last + element_bytes; }
};

// The bytes of `source`, which lies at `base`, that the fields may keep: from `start` on, with all others
// zero. They end before the first element that steers and may not stay, which must be unknown rather than
// zero.
std::string control_bytes(std::string_view source, std::uint64_t base, std::uint64_t start,
                          std::span<const ReadField> fields, std::uint64_t pointer) {
  const std::string shifted = base % 8 == 0 ? "" : std::string(base % 8, '\0').append(source);
  if (!shifted.empty()) source = shifted;
  base -= base % 8;
  std::uint64_t end = start, refused = UINT64_MAX;
  for (const ReadField& field : fields) end = std::max(end, field.is_payload ? start : field.end());
  std::string kept(end - start, '\0');
  for (const ReadField& field : fields) {
    IndexTest test(pointer);
    for (std::uint64_t at = field.low; at <= field.last && !field.is_payload; at += field.stride) {
      if (field.is_tensor_map || test.add(source, at - base, field.element_bytes))
        source.copy(&kept[at - start], field.element_bytes, at - base);
    }
    if (field.is_payload || test.index_share() < least_index_share) refused = std::min(refused, field.low);
  }
  kept.resize(std::min(end, refused) - start);
  return kept;
}

// Where each instruction's steering loads fell. Many tensors may share an allocation, so fields end where a
// parameter points.
class ReadFields {
 public:
  ReadFields(const KernelLaunch& launch, const Program& program, const LoadUses& uses)
      : launch_(launch), program_(program), uses_(uses) {
    for (const ParameterPointer& pointer : pointers_of(launch)) starts_.insert(pointer.address);
    for (const KnownData& data : launch.data) starts_.insert(data.address);
    for (const Variable& variable : program.variables) {
      if (const auto given = launch.variables.find(variable.name); given != launch.variables.end())
        given_variables_.emplace_back(&variable, given->second.bytes);
    }
  }

  void see(const NeededLoad& load) {
    const LoadUse use = uses_.of(load);
    if (use == LoadUse::Idle) return;
    const std::scoped_lock lock(mutex_);
    if (const KnownData* data = load.space == Space::Global ? data_at(load.address) : nullptr) {
      if (load.address + load.bytes <= data->address + data->contents.bytes)
        widen(buffers_[*std::prev(starts_.upper_bound(load.address))], load, use);
      return;
    }
    for (const auto& [variable, bytes] : given_variables_) {
      if (variable->space == load.space && load.address >= variable->address &&
          load.address + load.bytes <= variable->address + bytes)
        widen(variables_[variable], load, use);
    }
  }

  [[nodiscard]] KernelLaunch cut() const {
    KernelLaunch cut = without_data(launch_);
    const std::uint64_t pointer = launch_.allocations.empty() ? 0 : launch_.allocations.front().address;
    for (const auto& [start, by_reader] : buffers_) {
      const std::vector<ReadField> fields = in_order(by_reader);
      const KnownData& data = *data_at(start);
      const Bytes bytes = data.contents.load();
      for (auto first = fields.begin(), next = first; first != fields.end(); first = next) {
        for (std::uint64_t end = first->low; next != fields.end() && next->low <= end; ++next)
          end = std::max(end, next->end());
        std::string kept = control_bytes(text_of(bytes), data.address, first->low, {first, next}, pointer);
        if (!kept.empty()) cut.data.push_back({first->low, blob_of(std::move(kept))});
      }
    }
    for (const auto& [variable, by_reader] : variables_) {
      const Bytes bytes = launch_.variables.at(variable->name).load();
      // A variable without contents has those of its initialiser.
      if (std::ranges::equal(bytes.view, variable->contents)) continue;
      cut.variables[variable->name] = blob_of(
          control_bytes(text_of(bytes), variable->address, variable->address, in_order(by_reader), pointer));
    }
    return cut;
  }

 private:
  // By instruction and place in a vector. An operand in constant memory has no instruction, but an address.
  using Fields = std::map<std::pair<std::uint32_t, std::uint64_t>, ReadField>;

  void widen(Fields& fields, const NeededLoad& load, LoadUse use) const {
    const bool is_operand = load.space == Space::Constant && load.instruction == 0;
    const std::uint64_t width = std::max<std::uint64_t>(program_.instructions[load.instruction].bytes, 1);
    ReadField& field = fields
                           .try_emplace({load.instruction, is_operand ? load.address : load.address % width},
                                        ReadField{load.address, load.address, 0, load.bytes, false,
                                                  std::max(width, load.bytes)})
                           .first->second;
    const std::uint64_t stride =
        std::gcd(field.stride, std::max(load.address, field.low) - std::min(load.address, field.low));
    if (std::exchange(field.stride, stride) != stride) field.neighbours = 0;
    field.neighbours += load.address - std::exchange(field.latest, load.address) == stride ? 1 : 0;
    field.low = std::min(field.low, load.address);
    field.last = std::max(field.last, load.address);
    field.is_payload |= use == LoadUse::Payload;
    field.is_tensor_map = program_.instructions[load.instruction].tensor;
  }

  // A stride is a struct's only if neighbouring threads show it. Otherwise it is that of the sampled blocks,
  // and another sample needs what lies between. An unrolled loop reads one field with many instructions.
  static std::vector<ReadField> in_order(const Fields& by_reader) {
    constexpr std::uint64_t least_neighbours = 16, largest_struct_bytes = 256;
    std::vector<ReadField> fields, merged;
    for (auto [reader, field] : by_reader) {
      if (field.stride == 0 || field.neighbours < least_neighbours || field.stride > largest_struct_bytes)
        field.stride = field.vector_bytes;
      fields.push_back(field);
    }
    const auto kind = [](const ReadField& field) {
      return std::tuple(field.stride, field.low % field.stride, field.element_bytes, field.is_payload,
                        field.is_tensor_map);
    };
    std::ranges::sort(fields, {}, [&](const ReadField& field) { return std::pair(kind(field), field.low); });
    for (const ReadField& field : fields) {
      if (merged.empty() || kind(field) != kind(merged.back()) ||
          field.low > merged.back().last + field.stride)
        merged.push_back(field);
      merged.back().last = std::max(merged.back().last, field.last);
    }
    std::ranges::sort(merged, {}, &ReadField::low);
    return merged;
  }

  [[nodiscard]] const KnownData* data_at(std::uint64_t address) const {
    const auto next = std::ranges::upper_bound(launch_.data, address, {}, &KnownData::address);
    if (next == launch_.data.begin()) return nullptr;
    return address - (next - 1)->address < (next - 1)->contents.bytes ? &*(next - 1) : nullptr;
  }

  const KernelLaunch& launch_;
  const Program& program_;
  const LoadUses& uses_;
  std::mutex mutex_;
  std::set<std::uint64_t> starts_;
  std::vector<std::pair<const Variable*, std::uint64_t>> given_variables_;  // with the bytes that were read
  std::map<std::uint64_t, Fields> buffers_;
  std::map<const Variable*, Fields> variables_;
};

// Whether the launch finds what `earlier` kept, and so would take the same course.
bool finds_the_same(const KernelLaunch& launch, const KernelLaunch& earlier) {
  const auto finds_data = [&](const KnownData& kept) {
    return std::ranges::any_of(launch.data, [&](const KnownData& data) {
      const std::uint64_t offset = kept.address - data.address;
      return offset < data.contents.bytes &&
             text_of(data.contents.load()).substr(offset, kept.contents.bytes) ==
                 text_of(kept.contents.load());
    });
  };
  const auto finds_variable = [&](const auto& kept) {
    const auto given = launch.variables.find(kept.first);
    return kept.second.bytes == 0 ||
           (given != launch.variables.end() && text_of(given->second.load()) == text_of(kept.second.load()));
  };
  return std::ranges::all_of(earlier.data, finds_data) &&
         std::ranges::all_of(earlier.variables, finds_variable);
}

// With less data the sample may fall on other blocks, which need theirs too.
KernelLaunch cut_to_control(const KernelLaunch& launch, const LoadUses& uses, ProgramKernels& kernels) {
  const PreparedLaunch prepared = kernels.prepare(launch);
  ReadFields fields(launch, *prepared.kernel.program, uses);
  const Workload whole = make_workload(prepared.kernel.program, prepared.launch, kernels.gpu(),
                                       [&](const NeededLoad& load) { fields.see(load); });
  std::set<std::uint64_t> traced;
  for (const SampledBlock& sample : whole.samples) traced.insert(sample.trace.block);
  const auto trace = [&](std::uint64_t block) {
    if (traced.insert(block).second) (void)whole.trace_block(block);
  };
  trace(0);
  trace(launch.grid.count() - 1);
  KernelLaunch cut = fields.cut();
  for (int round = 0; round < most_widenings && !cut.data.empty(); ++round) try {
      const std::size_t before = traced.size();
      const Workload trial = make_workload(kernels.prepare(cut), kernels.gpu());
      for (const SampledBlock& sample : trial.samples) trace(sample.trace.block);
      if (traced.size() == before) break;
      cut = fields.cut();
    } catch (const InputError&) {
      break;  // the prediction will give the cause
    }
  return cut;
}

}  // namespace

std::shared_ptr<const LoadUses> PayloadFilter::uses_of(const KernelLaunch& launch) {
  const std::string kernel = launch.code.key + launch.symbol;
  std::unique_lock lock(mutex_);
  if (const auto known = uses_.find(kernel); known != uses_.end()) return known->second;
  lock.unlock();
  auto uses = std::make_shared<const LoadUses>(*kernels_.kernel_for(launch).program);
  lock.lock();
  return uses_[kernel] = std::move(uses);
}

KernelLaunch PayloadFilter::without_payload(const KernelLaunch& launch) {
  KernelLaunch bare = without_data(launch);
  if ((launch.data.empty() && launch.variables.empty()) || !may_keep_data(launch)) return bare;
  const std::string key = key_of(bare);
  std::unique_lock lock(mutex_);
  const auto known = latest_.find(key);
  const std::optional<KernelLaunch> earlier =
      known != latest_.end() ? std::optional(known->second) : std::nullopt;
  lock.unlock();
  if (earlier && !earlier->data.empty() && finds_the_same(launch, *earlier)) return *earlier;
  KernelLaunch cut = cut_to_control(launch, *uses_of(launch), kernels_);
  lock.lock();
  return latest_[key] = std::move(cut);
}

}  // namespace warpwise::inline jobs
