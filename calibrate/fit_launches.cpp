// Constants around a kernel: launches, the starts of blocks, and copies to and from the host.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "calibrate/fitter.hpp"

namespace warpwise {
namespace {

void fit_blocks(Fitter& f) {
  const double clock = f.cycles_per_ns(), sms = f.device().sm_count;
  f.measure("launch.block_dispatch_ns", "launch.dispatch shared_kib=0 warps<=8");
  // With the most shared memory, each SM runs one empty block after another.
  f.fit("launch.dispatch shared_kib>=49", 2,
        [=](const MeasuredPoint& p) {
          return Equation{{1, p.number("warps")}, p.value * clock * sms};
        },
        {unknown_as("launch.block_turnaround_cycles", 0),
         unknown_as("launch.warp_start_cycles", 1, Expect::MayBeZero)});
  f.fit("launch.wave blocks_per_sm=1 warps<=16", 3,
        [=](const MeasuredPoint& p) {
          return Equation{{1, p.number("warps"), p.text("ending") == "store" ? 1.0 : 0.0}, p.value * clock};
        },
        {unknown_as("launch.store_drain_cycles", 2, Expect::MayBeZero)});
  // A kernel with no instructions can launch faster than any real one, so start from one that stores.
  const double drain_us = f.constant("launch.store_drain_cycles") / clock / 1000;
  f.measure("launch.graph_us", fmt::format("launch.graph body=store blocks={}", f.device().sm_count),
            [=](const MeasuredPoint& p) { return p.value - drain_us; });
  // A large empty grid takes x[0] + x[1] * blocks, and x[0] is less than a small one takes.
  const double graph_us = f.constant("launch.graph_us");
  f.fit(fmt::format("launch.graph body=empty blocks>={}", 8 * f.device().sm_count), 2,
        [](const MeasuredPoint& p) {
          return Equation{{1, p.number("blocks")}, p.value};
        },
        {{"launch.dispatch_lead_us", [=](const Unknowns& x) { return graph_us - x[0]; }, Expect::MayBeZero}});
  f.measure("launch.stream_us", "launch.stream");
}

// A copy that the host's caches hold takes x[0] + x[1] * bytes microseconds. A large one has a rate of its
// own.
Unknowns fit_link(Fitter& f, const std::string& stem, const std::string& which, double directions = 1) {
  const std::string query = "transfer.copy " + which;
  f.measure(stem + "_large_gbs", query + " bytes>=33554432",
            [=](const MeasuredPoint& p) { return directions * p.number("bytes") / p.value / 1000; });
  return f.fit(query + " bytes>=32768 bytes<=2097152", 2,
               [](const MeasuredPoint& p) {
                 return Equation{{1, p.number("bytes")}, p.value};
               },
               {{stem + "_gbs", [=](const Unknowns& x) { return directions / x[1] / 1000; }}});
}

// The largest size at which copies in both directions still keep near their lines.
void fit_cached_size(Fitter& f, const char* memory, const Unknowns& to_device, const Unknowns& to_host) {
  constexpr double tolerance = 1.25;
  const std::string query =
      fmt::format("transfer.copy memory={} direction=to_device|to_host bytes>=2097152", memory);
  double slow_bytes = INFINITY, cached_bytes = 0;
  for (const MeasuredPoint& p : f.points(query)) {
    const Unknowns& line = p.text("direction") == "to_host" ? to_host : to_device;
    if (p.value > tolerance * (line[0] + line[1] * p.number("bytes")))
      slow_bytes = std::min(slow_bytes, p.number("bytes"));
  }
  for (const MeasuredPoint& p : f.points(query)) {
    if (p.number("bytes") < slow_bytes) cached_bytes = std::max(cached_bytes, p.number("bytes"));
  }
  f.measure(
      fmt::format("host.cached_bytes_{}", memory), query,
      [=](const MeasuredPoint& p) { return p.number("bytes") == cached_bytes ? cached_bytes : NAN; },
      Expect::Whole);
}

void fit_host(Fitter& f) {
  for (const char* memory : {"pinned", "pageable"}) {
    const auto fit_direction = [&](const char* direction) {
      return fit_link(f, fmt::format("host.{}_{}", memory, direction),
                      fmt::format("memory={} direction={}", memory, direction));
    };
    fit_cached_size(f, memory, fit_direction("to_device"), fit_direction("to_host"));
  }
  fit_link(f, "host.duplex", "direction=both", 2);
  f.measure("host.copy_us", "transfer.copy memory=pinned direction=to_device|to_host bytes<=2048");
  f.measure("host.chunk_us", "transfer.queued direction=to_device bytes=4096",
            [](const MeasuredPoint& p) { return p.value / p.number("copies"); });
}

}  // namespace

void fit_launches(Fitter& fitter) {
  fit_blocks(fitter);
  fit_host(fitter);
}

}  // namespace warpwise
