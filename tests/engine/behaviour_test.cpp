// Synchronisation, caches, sampling and what the result says.
#include "support/error.hpp"
#include "tests/catch.hpp"
#include "tests/engine/replicas.hpp"

namespace warpwise::test {
namespace {

// out[i] = in[i] + in[i + reach] + ..., one element a thread.
Builder neighbours_kernel(std::uint32_t inputs, std::uint64_t reach_bytes) {
  Builder builder;
  const Operand offset = builder.scaled(builder.global_thread(), 16);
  Registers loaded;
  for (std::uint32_t i = 0; i < inputs; ++i) {
    builder.access(Action::Load, Space::Global,
                   builder.scaled(offset, 1, num(buffer_address(0) + i * reach_bytes)), 16, {}, {i});
    loaded.push_back(i);
  }
  builder.access(Action::Store, Space::Global, builder.scaled(offset, 1, Builder::buffer(1)), 16, loaded);
  return builder;
}

// One thread fetches 4 KiB and expects `expected_bytes`; every warp waits for them.
Builder bulk_kernel(std::uint64_t expected_bytes) {
  Builder builder;
  const Operand thread = builder.special(SpecialValue::ThreadX);
  builder.when_below(thread, 1, [&] {
    builder.access(Action::MbarrierInit, Space::Shared, num(64), 8).values = {num(1)};
    builder.access(Action::MbarrierArrive, Space::Shared, num(64), 8).values = {num(1), num(expected_bytes)};
    builder.access(Action::BulkLoad, Space::Global, Builder::buffer(0), 0).values = {num(128), num(4096),
                                                                                     num(64)};
  });
  builder.act(Action::Barrier, {num(0), num(0)});
  builder.access(Action::MbarrierWait, Space::Shared, num(64), 8).values = {num(0)};
  return builder;
}

}  // namespace

TEST_CASE("every issue slot and warp cycle has a reason") {
  const Simulation result = looped(1000, chains(Pipe::Fp32, 1)).run(h100(), {h100().device.sm_count, 4});
  CHECK(result.issue_slots.total() == Approx(1));
  CHECK(result.issue_slots[Stall::Selected] == Approx(0.25).margin(0.02));
  CHECK(result.issue_slots[Stall::Wait] == Approx(0.75).margin(0.04));
  CHECK(result.warp_cycles[Stall::Wait] == Approx(3).margin(0.05));
  CHECK(result.kernels[0].stall_sites.at(0).instruction == "compute");

  const auto main_reason = [](const Body& body) {
    return looped(100, body).run(h100(), {h100().device.sm_count, 32}).issue_slots.largest();
  };
  CHECK(main_reason(chains(Pipe::Sfu, 8)) == Stall::MathPipeThrottle);
  CHECK(main_reason(strided_load(Space::Shared, 4, 32, false)) == Stall::MioThrottle);
  CHECK(main_reason(strided_load(Space::Shared, 4, 32, true)) == Stall::ShortScoreboard);
  CHECK(main_reason(strided_load(Space::Global, 4, 32, false)) == Stall::LgThrottle);
  CHECK(main_reason(walk(true, false, 4, 1, {h100().device.sm_count, 32})) == Stall::LongScoreboard);
}

TEST_CASE("instructions that are not issued pass on a dependence and cost nothing") {
  CHECK(iteration_cycles(h100(), {}, [](Builder& builder, Operand) {
          builder.compute(Pipe::Fp32, {0}, {1});
          builder.compute(Pipe::Sfu, {1}, {0}).issued = false;
        }) == Approx(h100().timing.pipe(Pipe::Fp32).latency_cycles).margin(0.5));
}

TEST_CASE("asynchronous copies overlap up to the groups left pending") {
  const auto cycles = [](std::uint32_t pending) {
    return iteration_cycles(
        h100(), {},
        [&](Builder& builder, Operand step) {
          Instruction& copy = builder.access(Action::AsyncCopy, Space::Global,
                                             builder.scaled(step, 128, Builder::buffer(0)), 4);
          copy.values = {num(0), num(1)};
          builder.act(Action::AsyncCommit);
          builder.act(Action::AsyncWait).count = pending;
        },
        120);
  };
  CHECK(cycles(0) == Approx(h100().timing.l2.latency_cycles).epsilon(0.15));
  CHECK(cycles(3) == Approx(cycles(0) / 4).epsilon(0.05));
}

TEST_CASE("an mbarrier opens when its bytes have come, and a deadlock names the warps and the barrier") {
  const double warm = bulk_kernel(4096).run(h100(), {1, 4, 8192}).cycles;
  CHECK(warm > h100().timing.l2.latency_cycles);
  CHECK(bulk_kernel(4096).run(h100(), {1, 4, 8192}, {.cache = CacheState::Cold}).cycles > warm + 200);

  Builder short_copy = bulk_kernel(8192);
  CHECK_THROWS_WITH(short_copy.run(h100(), {1, 4, 8192}),
                    ContainsSubstring("deadlocks in block 0: warps 0-3 wait") &&
                        ContainsSubstring("address 0x40, which lacks 0 arrivals and 4096 B"));
  Builder too_many;
  too_many.act(Action::Barrier, {num(3), num(256)});
  CHECK_THROWS_WITH(too_many.run(h100(), {1, 2}), ContainsSubstring("waits at barrier 3 for 8 warps"));
}

TEST_CASE("a barrier does not wait for warps that have exited") {
  Builder builder;
  builder.when_below(builder.special(SpecialValue::ThreadX), 64, [&] {
    builder.act(Action::Barrier, {num(0), num(0)});
  });
  CHECK(builder.run(h100(), {1, 8}).cycles < 200);
}

TEST_CASE("a warpgroup's products wait for the last of its warps") {
  // The first warp has a long chain before the product, and the last one after it.
  Builder builder;
  const Operand thread = builder.special(SpecialValue::ThreadX);
  const auto chain = [&] { builder.loop(500, [&](Operand) { builder.compute(Pipe::Alu, {0}, {0}); }); };
  builder.when_below(thread, 32, chain);
  builder.act(Action::Wgmma, {}, Pipe::Tensor).matrix_fma = 16 * 64 * 16;
  builder.act(Action::WgmmaCommit);
  builder.act(Action::WgmmaWait);
  builder.when_below(builder.value(Opcode::Sub, Builder::number(127), thread), 32, chain);
  CHECK(builder.run(h100(), {.warps = 4}).cycles == Approx(2 * 500 * 4).epsilon(0.03));
}

TEST_CASE("two warpgroups that share a barrier's number do not deadlock, whichever warps meet at it") {
  Builder builder;
  const Operand thread = builder.special(SpecialValue::ThreadX);
  builder.loop(3, [&](Operand) {
    builder.when_below(thread, 32,
                       [&] { builder.loop(200, [&](Operand) { builder.compute(Pipe::Alu, {0}, {0}); }); });
    builder.act(Action::Barrier, {Builder::number(0), Builder::number(128)});
    builder.act(Action::Wgmma, {}, Pipe::Tensor).matrix_fma = 16 * 64 * 16;
    builder.act(Action::WgmmaCommit);
    builder.act(Action::WgmmaWait);
  });
  CHECK(builder.run(h100(), {.warps = 8}).cycles > 3 * 200 * 4);
}

TEST_CASE("a cluster's blocks wait for the slowest of them") {
  const auto cycles = [](bool synchronised) {
    Builder builder;
    const Operand block = builder.special(SpecialValue::BlockX);
    const auto work = [&] { builder.loop(1000, [&](Operand) { builder.compute(Pipe::Fp32, {0}, {0}); }); };
    builder.when_below(block, 1, work);
    if (synchronised) builder.act(Action::ClusterArrive), builder.act(Action::ClusterWait);
    builder.when_below(builder.value(Opcode::Xor, block, num(1)), 1, work);
    return builder.run(h100(), {2, 1, 0, 2}).cycles;
  };
  CHECK(cycles(true) == Approx(2 * cycles(false) + h100().timing.core.cluster_barrier_cycles).epsilon(0.02));
}

TEST_CASE("a sample sees the lines that other blocks bring into L2") {
  constexpr std::uint32_t blocks = 65536;
  constexpr double array_bytes = 4096.0 * blocks;
  const auto dram_reads = [](std::uint64_t reach) {
    return neighbours_kernel(3, reach).run(h100(), {blocks, 8}).counters.dram_read_bytes;
  };
  CHECK(dram_reads(1U << 20) == Approx(array_bytes).epsilon(0.05));
  CHECK(dram_reads(1U << 30) == Approx(3 * array_bytes).epsilon(0.05));
}

TEST_CASE("a sample's scattered lines stay whole lines in the other blocks") {
  constexpr std::uint32_t blocks = 65536, warps = 8;
  Builder builder;
  const Operand warp = builder.value(Opcode::Div, builder.global_thread(), num(warp_lanes));
  const Operand word = builder.scaled(builder.special(SpecialValue::Lane), 4, Builder::buffer(0));
  builder.access(Action::Load, Space::Global,
                 builder.scaled(at_random(builder, warp, 30'000'001), line_bytes, word), 4, {}, {0});
  CHECK(builder.run(h100(), {blocks, warps}, {.cache = CacheState::Cold}).counters.dram_read_bytes ==
        Approx(1.0 * blocks * warps * line_bytes).epsilon(0.05));
}

TEST_CASE("a warm L2 holds what fits") {
  const Builder copy = neighbours_kernel(1, 0);
  for (const std::uint32_t blocks : {64, 2048}) {
    CHECK(copy.run(h100(), {blocks, 8}).counters.dram_read_bytes == 0);
    CHECK(copy.run(h100(), {blocks, 8}, {.cache = CacheState::Cold}).counters.dram_read_bytes ==
          Approx(4096.0 * blocks).epsilon(0.03));
  }
}

TEST_CASE("a whole run of as much data as L2 has room for finds none of its lines again") {
  const Gpu gpu = load_gpu("h100-sxm", {"l2_bytes=8388608"});
  constexpr std::uint32_t blocks = 1024;
  const Simulation result = neighbours_kernel(1, 0).run(gpu, {blocks, 8}, {.full = true});
  CHECK(result.counters.dram_read_bytes == Approx(4096.0 * blocks).epsilon(0.03));
}

TEST_CASE("without the hash, a stride of all the channels camps on one") {
  const Gpu gpu = load_gpu("gtx-280");
  const Builder kernel = [&] {
    Builder builder;
    const auto pitch = static_cast<std::uint64_t>(256 * gpu.timing.queues.dram_channels);
    const Operand row = builder.scaled(builder.value(Opcode::Div, builder.global_thread(), num(warp_lanes)),
                                       pitch, Builder::buffer(0));
    builder.access(Action::Store, Space::Global, builder.scaled(builder.special(SpecialValue::Lane), 8, row),
                   8);
    return builder;
  }();
  CHECK(kernel.run(gpu, {2000, 16}, {.address_hash = false}).cycles / kernel.run(gpu, {2000, 16}).cycles ==
        Approx(gpu.timing.queues.dram_channels).epsilon(0.1));
}

TEST_CASE("a sample is within 3% of the full run, says that it is one, and never varies") {
  const Shape streaming{14000, 4}, persistent{h100().device.sm_count, 8};
  for (const Workload& workload :
       {neighbours_kernel(2, 1U << 20).workload(h100(), streaming),
        looped(120, walk(true, true, 16, 1, persistent)).workload(h100(), persistent)}) {
    const Simulation sampled = simulate(workload, h100()), full = simulate(workload, h100(), {.full = true});
    CHECK(sampled.time_us == Approx(full.time_us).epsilon(0.03));
    CHECK(full.sampling.complete());
    CHECK(full.assumptions.empty());
    CHECK_THAT(sampled.assumptions.at(0), ContainsSubstring("--full"));
    CHECK(simulate(workload, h100()).cycles == sampled.cycles);
  }
}

TEST_CASE("a launch of few waves runs whole where a longer one of the same size would be sampled") {
  const auto complete = [](std::uint32_t blocks) {
    return looped(50'000 / blocks, chains(Pipe::Fp32, 1)).run(h100(), {blocks, 8}).sampling.complete();
  };
  CHECK(complete(1000));
  CHECK_FALSE(complete(5000));
}

TEST_CASE("a long loop is cut, and its time is still the whole loop's") {
  constexpr double trips = 1e9;
  const Simulation result = looped(static_cast<std::uint64_t>(trips), chains(Pipe::Fp32, 1)).run(h100(), {});
  CHECK(result.sampling.stepped_instructions < 2'000'000);
  CHECK(result.cycles == Approx(4 * trips).epsilon(0.001));
}

TEST_CASE("a launch lasts until a rare long block ends, though the sample never meets it") {
  constexpr std::uint32_t blocks = 4000, long_block = 3001, trips = 200'000;
  Builder builder = looped(100, chains(Pipe::Fp32, 1));
  builder.when_below(builder.value(Opcode::Xor, builder.special(SpecialValue::BlockX), num(long_block)), 1,
                     [&] { builder.loop(trips, [&](Operand) { builder.compute(Pipe::Fp32, {0}, {0}); }); });
  Workload workload = builder.workload(h100(), {blocks, 8});
  workload.work_map = {{0, blocks - 1, 800, 100}, {long_block, 1, 8.0 * trips, trips}};
  const Simulation sampled = simulate(workload, h100());
  CHECK(sampled.sampling.blocks < blocks / 4);
  CHECK(sampled.cycles == Approx(simulate(workload, h100(), {.full = true}).cycles).epsilon(0.03));
}

TEST_CASE("small blocks start in the room that exited warps leave") {
  Builder builder;
  builder.when_below(builder.special(SpecialValue::Warp), 1,
                     [&] { builder.loop(2000, [&](Operand) { builder.compute(Pipe::Fp32, {0}, {0}); }); });
  const auto waves = [&](std::uint32_t refill_warps, std::uint32_t shared_bytes) {
    Gpu gpu = h100();
    gpu.device.sm_count = 1;
    gpu.timing.launch.refill_warps = refill_warps;
    return std::lround(builder.run(gpu, {6, 16, shared_bytes}).cycles / builder.run(gpu, {1, 16}).cycles);
  };
  CHECK(waves(15, 0) == 2);
  CHECK(waves(16, 0) == 1);
  CHECK(waves(16, 48 << 10) == 2);  // a block keeps its shared memory to the last
}

TEST_CASE("stores to the parts of a sector travel together, if few lines lie between them") {
  const auto sectors_written = [](std::uint64_t record_bytes) {
    Builder builder;
    const Operand lane = builder.special(SpecialValue::Lane);
    for (const std::uint64_t field : {0, 4})
      builder.access(Action::Store, Space::Global,
                     builder.scaled(lane, record_bytes, num(buffer_address(0) + field)), 4);
    return builder.run(h100(), {}).counters.l2_write_sectors;
  };
  CHECK(sectors_written(16) < 1.5 * 16);  // the first line has left when the second store comes
  CHECK(sectors_written(32) == 2 * 32);
}

TEST_CASE("stores of different warps do not merge") {
  Builder builder;
  const Operand field = builder.scaled(builder.special(SpecialValue::Warp), 4, Builder::buffer(0));
  builder.access(Action::Store, Space::Global, builder.scaled(builder.special(SpecialValue::Lane), 16, field),
                 4);
  CHECK(builder.run(h100(), {1, 4}).counters.l2_write_sectors == 4 * 16);
}

TEST_CASE("an access with no active lane still takes a pass of the port") {
  CHECK(iteration_cycles(h100(), {1, 32}, [](Builder& builder, Operand) {
          const Operand never_true =
              builder.value(Opcode::Compare, builder.special(SpecialValue::Lane), num(0), {}, Less);
          builder.access(Action::Load, Space::Shared, num(0), 4).guard = never_true.slot;
          strided_load(Space::Shared, 4, 4, false)(builder, {});
        }) == Approx(32 * (1 + 4)).epsilon(0.03));
}

TEST_CASE("kernels that need different units overlap, up to the GPU's limit on kernels") {
  const Shape shape{h100().device.sm_count, 8};
  const std::vector<Workload> both{looped(400, chains(Pipe::Sfu, 4)).workload(h100(), shape),
                                   looped(1600, chains(Pipe::Fp64, 4)).workload(h100(), shape)};
  const double first = simulate(both[0], h100()).cycles, second = simulate(both[1], h100()).cycles;
  CHECK(simulate(both, h100()).cycles < 0.6 * (first + second));
  const Simulation in_turn = simulate(both, load_gpu("h100-sxm", {"concurrent_kernels=1"}));
  CHECK(in_turn.cycles == Approx(first + second).epsilon(0.03));
  CHECK(in_turn.kernels[0].finish_us < 0.6 * in_turn.kernels[1].finish_us);
}

TEST_CASE("progress rises to 1, and a run can be cancelled") {
  const Workload workload = looped(20000, chains(Pipe::Fp32, 4)).workload(h100(), {});
  std::vector<double> shares;
  simulate(workload, h100(), {.progress = [&](double share) { shares.push_back(share); }});
  CHECK(shares.size() > 3);
  CHECK(std::ranges::is_sorted(shares));
  CHECK(shares.back() == 1);
  CHECK_THROWS_AS(simulate(workload, h100(), {.cancelled = [] { return true; }}), SimulationCancelled);
}

TEST_CASE("a launch that does not fit, or that needs a missing unit, is not timed") {
  CHECK_FALSE(Builder().run(h100(), {1, 1, 300U << 10}).launchable);
  CHECK_THROWS_WITH(looped(1, chains(Pipe::Fp64, 1)).run(load_gpu("8800-gtx"), {}),
                    ContainsSubstring("compute cannot run on"));
  for (const std::string key :
       {"miss_lines", "l1_ways", "interleave_bytes", "instruction_line_bytes", "constant_line_bytes"})
    CHECK_THROWS_AS(Builder().run(load_gpu("h100-sxm", {key + "=0"}), {}), InputError);
}

}  // namespace warpwise::test
