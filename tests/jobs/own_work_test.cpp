// What a block's products take from its other warps, and blocks that draw their work: in model and engine.
#include "model/predict.hpp"
#include "tests/catch.hpp"
#include "tests/engine/builder.hpp"

namespace warpwise::test {
namespace {

double cycles_of(const Builder& builder, Shape shape, bool by_engine) {
  const Workload workload = builder.workload(h100(), shape);
  if (by_engine) return simulate(workload, h100(), {}).cycles;
  const Prediction prediction = predict_workload(workload, h100(), {1, 0, 0}, CacheState::Warm);
  return (prediction.time_us - h100().timing.launch.graph_us) * prediction.clock_mhz;
}

constexpr std::uint64_t products = 12, product_cycles = 128;

// The first warpgroup multiplies, with operands that take 5/8 of the data port. The second outlasts it.
double share_lost_to_products(const Body& side, bool by_engine) {
  const auto cycles = [&](bool multiplies) {
    Builder builder;
    const Operand thread = builder.special(SpecialValue::ThreadX);
    builder.when_below(thread, multiplies ? 128 : 0, [&] {
      for (std::uint64_t i = 0; i < products; ++i) {
        Instruction& wgmma = builder.act(Action::Wgmma, {}, Pipe::Tensor);
        wgmma.matrix_fma = 16 * 256 * 16;
        wgmma.bytes = (64 + 256) * 32 / 4;
      }
      builder.act(Action::WgmmaCommit);
      builder.act(Action::WgmmaWait);
    });
    builder.when_below(builder.value(Opcode::Sub, Builder::number(255), thread), 128, [&] {
      for (std::uint64_t trip = 0; trip < 100; ++trip) side(builder, {});
    });
    return cycles_of(builder, {.warps = 8}, by_engine);
  };
  return (cycles(true) - cycles(false)) / (products * product_cycles);
}

TEST_CASE("a running product takes half of its scheduler's slots") {
  const bool by_engine = GENERATE(false, true);
  CAPTURE(by_engine);
  const Body sums = [](Builder& builder, Operand step) {
    for (int i = 0; i < 8; ++i) chains(Pipe::Fp32, 8)(builder, step);
    builder.act(Action::AsyncCommit);
  };
  CHECK(share_lost_to_products(sums, by_engine) == Approx(0.5).margin(0.12));
}

// In wgmma.beside, on an H200, they keep 4.27 / 14.96 of their rate.
TEST_CASE("shared loads get what the operands of products leave of the port") {
  const bool by_engine = GENERATE(false, true);
  CAPTURE(by_engine);
  CHECK(share_lost_to_products(strided_load(Space::Shared, 4, 16, false), by_engine) ==
        Approx(0.71).margin(0.15));
}

TEST_CASE("blocks that draw long and short tiles from a counter end together") {
  const bool by_engine = GENERATE(false, true);
  CAPTURE(by_engine);
  // Dealt in turn, every long tile goes to an even block.
  const auto cycles = [&](bool draws) {
    Builder builder;
    const Operand block = builder.special(SpecialValue::BlockX);
    const auto work = [&] { builder.loop(200, [&](Operand) { builder.compute(Pipe::Fp32, {0}, {0}); }); };
    builder.when_below(builder.special(SpecialValue::ThreadX), 1, [&] {
      builder.loop(8, [&](Operand step) {
        const Operand tile = builder.scaled(step, 132, block);
        if (draws) builder.access(Action::Atomic, Space::Global, Builder::buffer(0), 4).results = {tile.slot};
        work();
        builder.when_below(builder.value(Opcode::And, tile, Builder::number(1)), 1, [&] { work(), work(); });
      });
    });
    return cycles_of(builder, {.blocks = 132}, by_engine);
  };
  CHECK(cycles(true) / cycles(false) == Approx(2.0 / 3 + 1.0 / 16).margin(0.08));
}

}  // namespace
}  // namespace warpwise::test
