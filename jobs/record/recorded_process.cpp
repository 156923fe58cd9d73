#include "jobs/record/recorded_process.hpp"

#include <fmt/core.h>

#include "frontends/resources/names.hpp"
#include "hwdb/database.hpp"
#include "hwdb/untimed.hpp"
#include "jobs/program/program.hpp"
#include "support/error.hpp"

namespace warpwise::inline jobs {
namespace {

// Which data steers hardly depends on the product, so any of the same architecture will do.
std::optional<Gpu> gpu_like(const std::string& name, std::uint32_t compute_capability) {
  const auto fits = [&](const Gpu& gpu) {
    return gpu.vendor == Vendor::Nvidia && gpu.compute_capability == compute_capability &&
           gpu.device.sm_count > 0;
  };
  if (std::optional<Gpu> named = gpu_of_device(name); named && fits(*named)) return named;
  for (const std::string& id : bundled_gpus()) {
    if (fits(load_untimed_gpu(id))) return load_gpu(id);
  }
  return std::nullopt;
}

}  // namespace

bool RecordedProcess::serve() {
  do {
    const std::optional<wire::Message> message = inbox_.receive();
    if (!message) return false;
    take(*message);
  } while (inbox_.has_more());
  return true;
}

void RecordedProcess::take(const wire::Message& message) {
  using Kind = wire::Kind;
  std::string_view body = message.body;
  switch (message.kind) {
    case Kind::Failure:
      session_.failure = body;
      return session_.log.note("Nothing could be recorded: " + session_.failure + ".");
    case Kind::Note:
      return session_.log.note(message.body);
    case Kind::Device:
      return take_device(body);
    case Kind::Code:
      return code_.add_code(body);
    case Kind::Function:
      return code_.add_function(body);
    case Kind::TensorMap:
      return code_.add_tensor_map(body);
    case Kind::Image:
      return code_.add_image(body);
    case Kind::Prepare:
      return prepare(body);
    case Kind::Launch:
      return take_launch(body);
    case Kind::Copy:
      return measurements_.add(wire::take<wire::Copy>(body));
    case Kind::Wait:
      return add_event(wire::take<wire::Call>(body), {HostWait{}});
    case Kind::Profiler:
      return add_event(wire::take<wire::Call>(body), {ProfilerSwitch{message.body.ends_with('\1')}});
    case Kind::Activity: {
      const auto activity = wire::take<wire::Activity>(body);
      return measurements_.add(activity, body);
    }
    default:
      throw InputError("the recorder library is not of this build of warpwise");
  }
}

void RecordedProcess::take_device(std::string_view body) {
  const auto device = wire::take<wire::Device>(body);
  if (!session_.device.empty()) {
    if (body != session_.device)
      session_.log.note(fmt::format("Some launches were measured on another GPU, {}.", body));
    return;
  }
  session_.device = body;
  session_.log.writer().set_device({session_.device, device.compute_capability, device.sm_count,
                                    device.clock_khz / 1e3, device.memory_clock_khz / 1e3,
                                    device.memory_bus_bits, device.memory_bytes, device.l2_bytes,
                                    device.integrated != 0});
  if (const std::optional<Gpu> gpu = gpu_like(session_.device, device.compute_capability)) {
    session_.keeper.emplace(*gpu, session_.early_code);
  } else {
    session_.log.note(fmt::format("The recording holds no data, since warpwise knows no GPU of sm_{}.",
                                  device.compute_capability));
  }
}

// The program's other threads go on sending meanwhile.
MemoryRead RecordedProcess::read_memory(std::uint64_t address, const std::string& variable,
                                        std::uint64_t bytes) {
  const wire::Kind kind = variable.empty() ? wire::Kind::Read : wire::Kind::ReadVariable;
  wire::send_bytes(socket(), wire::framed(kind, wire::bytes_of(wire::Range{address, bytes}) + variable));
  while (std::optional<wire::Message> message = inbox_.receive()) {
    if (message->kind != wire::Kind::Contents) {
      take(*message);
      continue;
    }
    std::string_view body = message->body;
    const auto allocation = wire::take<wire::Range>(body);
    message->body.erase(0, sizeof allocation);
    return {{allocation.address, allocation.bytes}, std::move(message->body)};
  }
  return {};
}

void RecordedProcess::prepare(std::string_view body) {
  std::string_view shape = body.substr(std::min(body.size(), sizeof(wire::Call)));
  KernelLaunch launch = *code_.launch_of(shape);
  KeptLaunch kept{.quiet_launches = UINT64_MAX};
  if (session_.keeper && launch.code.bytes > 0) {
    launch.data_is_borrowed = wire::take<wire::LaunchShape>(shape).in_graph != 0;
    kept = session_.keeper->keep(std::move(launch), code_.images(),
                                 std::bind_front(&RecordedProcess::read_memory, this));
  }
  wire::send_bytes(socket(), wire::framed(wire::Kind::Go, wire::bytes_of(wire::Go{kept.quiet_launches})));
  if (kept.launch.valid()) prepared_[std::string(body)].push_back(std::move(kept));
}

void RecordedProcess::take_launch(std::string_view body) {
  const auto prepared = prepared_.find(body);
  const auto call = wire::take<wire::Call>(body);
  const SharedLaunch launch = code_.launch_of(body);
  ProgramEvent event{launch, call.stream, wire::take<wire::LaunchShape>(body).in_graph != 0};
  KeptLaunch kept;
  if (launch->code.bytes == 0) {
    event.what = UnpredictedCall{std::string(without_signature(readable_kernel_name(launch->symbol))),
                                 "the recorder did not see its code", true};
  } else if (prepared != prepared_.end()) {
    kept = std::move(prepared->second.front());
    prepared->second.pop_front();
    if (prepared->second.empty()) prepared_.erase(prepared);
  } else if (session_.keeper) {
    kept.launch = session_.keeper->borrow(launch);
  }
  measurements_.expect(call.correlation, session_.log.add(std::move(event), kept.launch), launch);
}

void RecordedProcess::add_event(const wire::Call& call, ProgramEvent event) {
  measurements_.expect(call.correlation, session_.log.add(std::move(event)), nullptr);
}

}  // namespace warpwise::inline jobs
