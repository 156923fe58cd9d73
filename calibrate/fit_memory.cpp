// Constants beyond the SM: its link to L2, L2 itself, DRAM and atomics.
#include <fmt/core.h>

#include <cmath>

#include "calibrate/fitter.hpp"

namespace warpwise::inline calibrate {
namespace {

constexpr double bytes_per_mib = 1 << 20;

// A share of L2's size, in whole MiB and KiB, for queries.
long l2_mib(const Fitter& f, double share) {
  return std::lround(share * static_cast<double>(f.device().l2_bytes) / bytes_per_mib);
}
long l2_kib(const Fitter& f, double share) {
  return std::lround(share * static_cast<double>(f.device().l2_bytes) / 1024);
}

double footprint_bytes(const MeasuredPoint& p) { return p.number("footprint_mib") * bytes_per_mib; }

// A repeated launch takes x[0] + x[1] * bytes nanoseconds. The constant is 1 / x[1] over `unit_gbs`.
Unknowns fit_stream(Fitter& f, const std::string& key, const std::string& query, double unit_gbs) {
  return f.fit(query, 2,
               [](const MeasuredPoint& p) {
                 return Equation{{1, footprint_bytes(p)}, footprint_bytes(p) / p.value};
               },
               {{key, [=](const Unknowns& x) { return 1 / x[1] / unit_gbs; }}});
}

// Between the line for L2 and the line for DRAM, a launch's time tells the share m of its reads that miss.
// Then footprint / size = all_hit * (1 - m) + all_miss * m.
void fit_capacity(Fitter& f, const Unknowns& hits, const Unknowns& misses) {
  const auto equation = [&](const MeasuredPoint& p) {
    const double bytes = footprint_bytes(p), fast = hits[0] + hits[1] * bytes,
                 slow = misses[0] + misses[1] * bytes;
    const double m = (bytes / p.value - fast) / (slow - fast);
    return Equation{{1 - m, m}, m > 0.1 && m < 0.9 ? bytes / static_cast<double>(f.device().l2_bytes) : NAN};
  };
  f.fit(fmt::format("footprint mode=read|read_other_sm footprint_mib>={} footprint_mib<={}", l2_mib(f, 0.5),
                    l2_mib(f, 2)),
        2, equation, {unknown_as("l2.all_hit_share", 0), unknown_as("l2.all_miss_share", 1)});
}

void fit_streams(Fitter& f) {
  const auto in_l2 = [&](const char* mode) {
    return fmt::format("footprint mode={} footprint_mib<={}", mode, l2_mib(f, 0.5));
  };
  const auto in_dram = [&](const char* mode) {
    return fmt::format("footprint mode={} footprint_mib>={}", mode, l2_mib(f, 1.9));
  };
  const Unknowns hits = fit_stream(f, "l2.read_gbs", in_l2("read"), 1);
  fit_stream(f, "l2.write_gbs", in_l2("write"), 1);
  fit_stream(f, "l2.copy_gbs", in_l2("copy"), 1);
  const Unknowns misses = fit_stream(f, "dram.read_share", in_dram("read"), f.bandwidth_gbs());
  fit_stream(f, "dram.write_share", in_dram("write"), f.bandwidth_gbs());
  fit_stream(f, "dram.copy_share", in_dram("copy"), f.bandwidth_gbs());
  fit_capacity(f, hits, misses);
  f.measure("l2.common_read_gbs", fmt::format("footprint mode=read_by_8 footprint_mib>={} footprint_mib<={}",
                                              l2_mib(f, 0.3), l2_mib(f, 0.6)));
}

// latency = x[0] + x[1] * u / (1 - u). Past 90% the load's own size sets the latency, not this rule.
void fit_queue(Fitter& f, const std::string& level) {
  const double peak_gbs = f.median(fmt::format("loaded.traffic level={} load_warps>=24", level));
  const auto equation = [&](const MeasuredPoint& p) {
    if (!std::isfinite(p.number("load_warps"))) return Equation{};
    const double u =
        f.median(fmt::format("loaded.traffic level={} load_warps={}", level, p.number("load_warps"))) /
        peak_gbs;
    return Equation{{1, u / (1 - u)}, u < 0.9 ? p.value : NAN};
  };
  f.fit(fmt::format("loaded.latency level={} statistic=mean load_warps>=1", level), 2, equation,
        {unknown_as(level + ".queue_cycles", 1)});
}

// Latency with as many writes as reads. By Little's law a step takes the bytes that it moves over the rate.
void fit_mixed_traffic(Fitter& f) {
  constexpr double bytes_per_warp_step = 2 * 128;
  const std::string query = "flight level=dram mode=copy bytes=4 in_flight=1";
  const double peak_gbs = f.constant("dram.copy_share") * f.bandwidth_gbs();
  const auto step_cycles = [&](const MeasuredPoint& p) {
    return bytes_per_warp_step * p.number("warps_per_sm") * f.device().sm_count / p.value * f.cycles_per_ns();
  };
  const auto longer_queue = [&](const MeasuredPoint& p) {
    const double u = p.value / peak_gbs;
    return Equation{{1, u / (1 - u)}, u < 0.75 ? step_cycles(p) : NAN};
  };
  f.fit(query, 2, longer_queue, {unknown_as("dram.copy_queue_cycles", 1)});
  // The other account of it: the queue of reads alone, and a wait during the u / 2 of the time spent writing.
  const double queue_cycles = f.constant("dram.queue_cycles");
  const auto queue_and_wait = [&](const MeasuredPoint& p) {
    const double u = p.value / peak_gbs;
    return Equation{{1, u / 2}, u < 0.65 ? step_cycles(p) - queue_cycles * u / (1 - u) : NAN};
  };
  f.fit(query, 2, queue_and_wait, {unknown_as("dram.write_wait_cycles", 1, Expect::MayBeZero)});
}

void fit_latencies(Fitter& f) {
  f.measure("l2.latency_cycles", "memory.latency level=l2_again");
  f.measure("dram.latency_cycles", "memory.latency level=dram");
  const Unknowns mean = f.fit("memory.distance statistic=mean", 2,
                              [](const MeasuredPoint& p) {
                                return Equation{{1, p.number("sectors")}, p.value};
                              },
                              {unknown_as("l2.sector_cycles", 1, Expect::MayBeZero)});
  f.fit("memory.distance statistic=most", 1,
        [&](const MeasuredPoint& p) {
          return Equation{{1}, p.value - mean[0] - mean[1] * p.number("sectors"), p.value};
        },
        {unknown_as("l2.farthest_sm_cycles", 0, Expect::MayBeZero)});
  f.measure("dram.latency_spread_cycles",
            "loaded.latency level=dram lines=1 load_warps<=2 statistic=deviation");
  fit_queue(f, "l2");
  fit_queue(f, "dram");
  fit_mixed_traffic(f);
  const double near = f.constant("l2.latency_cycles");
  // An atomic goes to its line's home, which in a split L2 is the far half every other time.
  f.fit("atomic.latency lanes=1", 1,
        [](const MeasuredPoint& p) {
          return Equation{{1}, p.value};
        },
        {{"l2.far_extra_cycles", [=](const Unknowns& x) { return 2 * (x[0] - near); }, Expect::MayBeZero}});
  if (f.device().compute_capability < 90) return;
  f.fit("copy.bulk level=l2 sms=1 mode=load stages=1", 2,
        [](const MeasuredPoint& p) {
          return Equation{{1, p.number("bytes")}, p.value};
        },
        {{"l1.bulk_latency_cycles", [=](const Unknowns& x) { return x[0] - near; }, Expect::MayBeZero},
         {"l1.bulk_bytes_per_cycle", [](const Unknowns& x) { return 1 / x[1]; }}});
  // With four stages the loop itself sets the pace of the smallest stores, so one stage adds only the wait.
  const double loop_cycles = f.median("copy.bulk level=l2 sms=1 mode=store stages=4 bytes=128");
  f.fit("copy.bulk level=l2 sms=1 mode=store stages=1", 2,
        [](const MeasuredPoint& p) {
          return Equation{{1, p.number("bytes")}, p.value};
        },
        {{"l1.bulk_store_cycles", [=](const Unknowns& x) { return x[0] - loop_cycles; }}});
}

// Little's law: loads that wait = loads a cycle * the latency of a whole line under that load. From 16 on, a
// warp's loads no longer leave together.
void fit_waiting_loads(Fitter& f) {
  const double peak_gbs = f.constant("dram.read_share") * f.bandwidth_gbs(), sms = f.device().sm_count;
  f.measure("queues.waiting_loads", "pending loads>=8 loads<=12", [&](const MeasuredPoint& p) {
    const double u = p.value / peak_gbs;
    const double cycles = f.constant("dram.latency_cycles") + 3 * f.constant("l2.sector_cycles") +
                          f.constant("dram.queue_cycles") * u / (1 - u);
    return p.number("loads") * p.value / 128 / sms * cycles / f.cycles_per_ns();
  });
}

void fit_sm_link(Fitter& f) {
  const double clock = f.cycles_per_ns();
  f.measure("l1.fill_bytes_per_cycle", fmt::format("l1.fill sharers=1 statistic=mean sms>={} sms<={}",
                                                   f.device().sm_count / 8, f.device().sm_count / 2));
  f.measure("l1.store_bytes_per_cycle", "l2.lines mode=write sms=1 piece_bytes>=64",
            [=](const MeasuredPoint& p) { return p.value * p.number("piece_bytes") / clock; });
  f.measure(
      "l1.request_cycles", "l2.lines mode=read sms=1 piece_bytes<=16",
      [=](const MeasuredPoint& p) { return clock / p.value; }, Expect::Whole);
}

// The series `random` and `atomic.interval` time whole launches. A prediction adds the launch itself, so a
// rate must leave it out.
double launch_ns(const Fitter& f) {
  return 1000 * f.median(fmt::format("launch.graph body=store blocks={}", f.device().sm_count));
}

void fit_scattered(Fitter& f) {
  constexpr double accesses = 4 << 20;
  const auto access_ns = [launch = launch_ns(f)](const MeasuredPoint& p) {
    return 1 / p.value - launch / accesses;
  };
  const auto per_ns = [&](const MeasuredPoint& p) { return 1 / access_ns(p); };
  const auto in_l2 = [&](const char* what) {
    return fmt::format("random {} table_kib>={} table_kib<={}", what, l2_kib(f, 0.12), l2_kib(f, 0.42));
  };
  f.measure("l2.read_requests_per_ns", in_l2("mode=read piece_bytes=4|32"), per_ns);
  f.measure("l2.write_requests_per_ns", in_l2("mode=write piece_bytes=32"), per_ns);
  f.measure("l2.partial_writes_per_ns", in_l2("mode=write piece_bytes=4"), per_ns);

  // One word every 8 B brings in every byte. One every 64 B is as fast only if it brings in half as many.
  const double dense_gbs = 8 * f.median("stride level=dram mode=read stride_bytes=8");
  f.measure(
      "dram.granule_bytes", "stride level=dram mode=read stride_bytes=64",
      [=](const MeasuredPoint& p) { return std::exp2(std::round(std::log2(dense_gbs / p.value))); },
      Expect::Whole);

  // Only the misses cost time: an access takes x[0] * (1 - held / table) ns, and x[1] is x[0] * held / size.
  const double granule_ns = f.constant("dram.granule_bytes") / f.bandwidth_gbs(),
               size_kib = static_cast<double>(l2_kib(f, 1));
  const auto equation = [&](const MeasuredPoint& p) {
    return Equation{{1, -size_kib / p.number("table_kib")}, access_ns(p)};
  };
  const auto in_dram = [&](const char* what) {
    return fmt::format("random {} table_kib>={}", what, l2_kib(f, 1.2));
  };
  const auto share = [=](const Unknowns& x) { return granule_ns / x[0]; };
  f.fit(in_dram("mode=read piece_bytes=4|32"), 2, equation,
        {{"dram.scattered_share", share},
         {"l2.common_hit_share", [](const Unknowns& x) { return x[1] / x[0]; }}});
  f.fit(in_dram("mode=write piece_bytes=32"), 2, equation, {{"dram.scattered_write_share", share}});
  f.fit(in_dram("mode=write piece_bytes=4"), 2, equation, {{"dram.partial_write_share", share}});
}

void fit_atomics(Fitter& f) {
  constexpr double lanes = 32, sectors_per_line = 4, block_requests = 64;
  const double clock = f.cycles_per_ns();
  const auto request_ns = [&f, launch = launch_ns(f)](const MeasuredPoint& p) {
    const double blocks = f.device().sm_count * (p.number("targets") < 1000 ? 4.0 : 32.0);
    return p.value - launch / (blocks * block_requests);
  };
  const auto per_lane = [&](const MeasuredPoint& p) { return request_ns(p) * clock / lanes; };
  f.measure("l2.atomic_address_cycles",
            "atomic.interval operation=red.u32|atom.u32 pattern=all_lanes_one_word targets=1", per_lane);
  f.measure("l2.float_atomic_address_cycles",
            "atomic.interval operation=red.f32|atom.f32 pattern=all_lanes_one_word targets=1", per_lane);
  f.measure("l2.atomic_line_cycles", "atomic.interval operation=red.u32|red.f32 pattern=whole_line targets=1",
            [&](const MeasuredPoint& p) { return request_ns(p) * clock; });
  f.measure("l2.atomic_sectors_per_ns",
            "atomic.interval operation=red.u32|red.f32 pattern=whole_line targets>=2048",
            [&](const MeasuredPoint& p) { return sectors_per_line / request_ns(p); });
  f.measure(
      "l2.atomic_fetch_sectors_per_ns",
      "atomic.interval operation=atom.u32|atom.f32 pattern=random_words targets>=262144 targets<=4194304",
      [&](const MeasuredPoint& p) { return lanes / request_ns(p); });
}

}  // namespace

void fit_memory(Fitter& fitter) {
  fit_streams(fitter);
  fit_latencies(fitter);
  fit_waiting_loads(fitter);
  fit_sm_link(fitter);
  fit_scattered(fitter);
  fit_atomics(fitter);
}

}  // namespace warpwise::inline calibrate
