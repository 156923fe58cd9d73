// The engine against what the microbenchmarks measured, on programs built to the same description.
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "tests/catch.hpp"
#include "tests/engine/builder.hpp"

namespace warpwise::test {
namespace {

using Key = nlohmann::json::array_t;

class Measured {
 public:
  explicit Measured(const std::string& name)
      : gpu(load_gpu(name)),
        data_(nlohmann::json::parse(read_text(WARPWISE_SOURCE_DIR "/microbench/data/" + name + ".json"))) {}

  void check(const std::string& series, const Key& key, double simulated, double tolerance = 0.05) const {
    INFO(gpu.id << " " << series << " " << nlohmann::json(key).dump());
    CHECK(simulated / value(series, key) == Approx(1).margin(tolerance));
  }
  [[nodiscard]] double gbs(double bytes, double cycles) const {
    return bytes / cycles * gpu.device.boost_clock_mhz / 1000;
  }

  Gpu gpu;

 private:
  [[nodiscard]] double value(const std::string& series, const Key& key) const {
    for (const auto& result : data_["results"]) {
      if (result["name"] != series) continue;
      for (const auto& point : result["points"]) {
        if (std::equal(key.begin(), key.end(), point.begin())) return point[key.size()].get<double>();
      }
    }
    throw std::out_of_range("no such measurement");
  }

  nlohmann::json data_;
};

const Measured& measured_gpu(int index) {
  static const std::vector<Measured> all{Measured("h100-sxm"), Measured("h200")};
  return all.at(static_cast<std::size_t>(index));
}

// Of a walk through 200 MB, or round and round a part that L2 holds.
double step_cycles(const Gpu& gpu, Shape shape, const Body& step, bool in_l2, double step_bytes) {
  const auto steps = static_cast<std::uint64_t>(std::ceil((in_l2 ? 8e6 : 2e8) / step_bytes));
  const std::uint64_t rounds = in_l2 ? 15 : 1;
  const Builder kernel = looped(rounds, [&](Builder& builder, Operand) {
    builder.loop(steps, [&](Operand number) { step(builder, number); });
  });
  return kernel.run(gpu, shape).cycles / static_cast<double>(rounds * steps);
}

}  // namespace

TEST_CASE("measured pipes") {
  const Measured& measured = measured_gpu(GENERATE(0));
  const std::vector<std::pair<const char*, Pipe>> pipes{{"ffma", Pipe::Fp32}, {"imad", Pipe::IntMul},
                                                        {"shift", Pipe::Alu}, {"dfma", Pipe::Fp64},
                                                        {"exp2", Pipe::Sfu},  {"f32_to_s32", Pipe::Convert}};
  for (const auto& [name, pipe] : pipes) {
    measured.check("pipe.latency", {name}, iteration_cycles(measured.gpu, {}, chains(pipe, 1)));
    measured.check("pipe.interval", {name, 16},
                   iteration_cycles(measured.gpu, {1, 16}, chains(pipe, 8), 20) / 32);
  }
  for (const std::uint32_t warps : {4, 8, 16}) {
    for (const std::uint32_t count : {1, 2}) {
      measured.check(
          "pipe.issue", {count, warps},
          iteration_cycles(measured.gpu, {1, warps}, chains(Pipe::Fp32, count)) / count / warps * 4);
    }
  }
  const auto mma = [](std::uint32_t count) -> Body {
    return [=](Builder& builder, Operand) {
      for (std::uint32_t chain = 0; chain < count; ++chain) {
        Instruction& instruction = builder.compute(Pipe::Tensor, {chain}, {chain});
        instruction.action = Action::Mma;
        instruction.matrix_fma = 16 * 8 * 16;
      }
    };
  };
  measured.check("mma.latency", {"fp16.m16n8k16"}, iteration_cycles(measured.gpu, {}, mma(1)));
  measured.check("mma.rate", {"fp16.m16n8k16", 16},
                 16.0 * 4 * 2048 / iteration_cycles(measured.gpu, {1, 16}, mma(4)));
}

TEST_CASE("measured warpgroup matrix instructions") {
  const Measured& measured = measured_gpu(GENERATE(0));
  for (const std::uint32_t n : {32, 128, 256}) {
    for (const std::uint32_t groups : {1, 3}) {
      const double cycles = iteration_cycles(
          measured.gpu, {1, 4 * groups},
          [&](Builder& builder, Operand) {
            for (int i = 0; i < 16; ++i) {
              Instruction& wgmma = builder.act(Action::Wgmma, {}, Pipe::Tensor);
              wgmma.matrix_fma = 16 * n * 16;
              wgmma.bytes = (64 + n) * 16 * 2 / 4;
            }
            builder.act(Action::WgmmaCommit);
            builder.act(Action::WgmmaWait);
          },
          20);
      // The engine lets a warpgroup's warps drift apart, which hides a lone group's wait where operands
      // limit.
      measured.check("wgmma.batch", {"fp16", n, "shared", 16, groups}, cycles,
                     n == 32 && groups == 1 ? 0.16 : 0.05);
    }
  }
}

TEST_CASE("measured shared memory, L1 and constant cache") {
  const Measured& measured = measured_gpu(GENERATE(0));
  const Gpu& gpu = measured.gpu;
  for (const std::uint64_t stride : {1, 2, 8, 32}) {
    measured.check("shared.latency", {4, stride},
                   iteration_cycles(gpu, {}, strided_load(Space::Shared, 4, stride, true)));
  }
  for (const std::uint32_t bytes : {4, 8}) {
    measured.check("shared.interval", {"load", bytes, "linear", 32},
                   iteration_cycles(gpu, {1, 32}, strided_load(Space::Shared, bytes, 1, false)) / 32);
  }
  measured.check("l1.latency", {0, 8}, iteration_cycles(gpu, {}, strided_load(Space::Global, 4, 0, true)));
  for (const std::uint32_t bytes : {4, 16}) {
    for (const std::uint64_t stride : {1, 2, 8}) {
      measured.check("l1.stride", {bytes, stride, 0},
                     iteration_cycles(gpu, {1, 32}, strided_load(Space::Global, bytes, stride, false)) / 32);
    }
  }
  measured.check("l1.stride", {4, 33, 0},
                 iteration_cycles(gpu, {1, 32}, strided_load(Space::Global, 4, 33, false)) / 32, 0.07);
  measured.check("constant.latency", {1},
                 iteration_cycles(gpu, {}, strided_load(Space::Constant, 4, 0, true)));
  measured.check("constant.interval", {32},
                 iteration_cycles(gpu, {1, 32}, strided_load(Space::Constant, 4, 1, false)) / 32);
}

TEST_CASE("measured barriers") {
  const Measured& measured = measured_gpu(GENERATE(0));
  for (const std::uint32_t warps : {1, 4, 8, 32}) {
    measured.check("barrier.block", {warps},
                   iteration_cycles(measured.gpu, {1, warps}, [](Builder& builder, Operand) {
                     builder.act(Action::Barrier, {Builder::number(0), Builder::number(0)});
                   }));
  }
  measured.check("fence", {"device"}, iteration_cycles(measured.gpu, {}, [](Builder& builder, Operand) {
                   builder.act(Action::Fence);
                 }));
}

TEST_CASE("measured bandwidth against bytes in flight") {
  const Measured& measured = measured_gpu(GENERATE(0, 1));
  const std::string level = GENERATE("l2", "dram"), mode = GENERATE("read", "write", "copy");
  struct Point {
    std::uint32_t bytes, in_flight, warps;
  };
  for (const auto [bytes, in_flight, warps] :
       {Point{4, 1, 4}, Point{4, 1, 32}, Point{16, 1, 16}, Point{16, 2, 16}, Point{16, 2, 32}}) {
    if (mode == "write" && (bytes < 16 || in_flight > 1)) continue;
    const Shape shape{measured.gpu.device.sm_count, warps};
    const Body accesses = walk(mode != "write", mode != "read", bytes, in_flight, shape);
    // Between two steps the program masks, adds and widens an offset, and branches back.
    const Body step = [&](Builder& builder, Operand number) {
      accesses(builder, number);
      for (int i = 0; i < 5; ++i) builder.compute(Pipe::Alu, {0}, {0});
      const auto past = static_cast<std::uint32_t>(builder.program.instructions.size() + 2);
      builder.act(Action::Branch, {}, Pipe::Branch).target = past;
      builder.act(Action::None);
    };
    const double moved = (mode == "copy" ? 2.0 : 1.0) * bytes * warp_lanes * in_flight * warps * shape.blocks;
    const double cycles = step_cycles(measured.gpu, shape, step, level == "l2", moved);
    const double simulated = measured.gbs(moved, cycles);
    // The engine's knee is sharper than the hardware's, and L2's peak for a copy was fitted to ordinary
    // grids.
    measured.check("flight", {level, mode, bytes, in_flight, warps}, simulated,
                   level == "l2" && mode == "copy" ? 0.25
                   : bytes == 4                    ? 0.11
                                                   : 0.17);
  }
}

TEST_CASE("measured strided accesses") {
  const Measured& measured = measured_gpu(GENERATE(0));
  const std::string level = GENERATE("l2", "dram"), mode = GENERATE("read", "write");
  for (const std::uint64_t stride : {32, 256}) {
    const Shape shape{measured.gpu.device.sm_count, 16};
    const double lanes = 512.0 * shape.blocks;
    const Body step = [&](Builder& builder, Operand number) {
      const Operand lane = builder.scaled(number, static_cast<std::uint64_t>(lanes), builder.global_thread());
      builder
          .access(mode == "read" ? Action::Load : Action::Store, Space::Global,
                  builder.scaled(lane, stride, Builder::buffer(0)), 4)
          .bypasses_l1 = true;
    };
    const double cycles =
        step_cycles(measured.gpu, shape, step, level == "l2",
                    lanes * static_cast<double>(std::min<std::uint64_t>(stride, line_bytes)));
    measured.check("stride", {level, mode, stride}, measured.gbs(lanes, cycles), 0.1);
  }
}

TEST_CASE("measured atomics") {
  const Measured& measured = measured_gpu(GENERATE(0));
  const Shape shape{measured.gpu.device.sm_count, 8};
  const auto nanoseconds = [&](Type type, std::uint64_t lane_bytes) {
    return 1 / measured.gbs(shape.blocks * shape.warps,
                            iteration_cycles(measured.gpu, shape, [&](Builder& builder, Operand) {
                              builder
                                  .access(Action::Atomic, Space::Global,
                                          builder.scaled(builder.special(SpecialValue::Lane), lane_bytes,
                                                         Builder::buffer(0)),
                                          4)
                                  .type = type;
                            }));
  };
  measured.check("atomic.interval", {"red.u32", "all_lanes_one_word", 1}, nanoseconds(Type::U32, 0));
  measured.check("atomic.interval", {"red.f32", "all_lanes_one_word", 1}, nanoseconds(Type::F32, 0));
  measured.check("atomic.interval", {"red.u32", "whole_line", 1}, nanoseconds(Type::U32, 4));
}

TEST_CASE("measured launches") {
  const Measured& measured = measured_gpu(GENERATE(0));
  for (const std::uint32_t blocks : {132, 528, 1056, 2112}) {
    Builder builder;
    measured.check("launch.graph", {"empty", blocks}, builder.run(measured.gpu, {blocks, 4}).time_us,
                   blocks == 528 ? 0.08 : 0.05);
    const Operand offset = builder.scaled(builder.global_thread(), 4);
    builder.access(Action::Load, Space::Global, builder.scaled(offset, 1, Builder::buffer(0)), 4, {}, {0});
    builder.access(Action::Store, Space::Global, builder.scaled(offset, 1, Builder::buffer(1)), 4, {0});
    measured.check("launch.graph", {"load+store", blocks}, builder.run(measured.gpu, {blocks, 4}).time_us);
  }
}

}  // namespace warpwise::test
