// Exact execution on small kernels whose results are known. tests/test_outputs.py compares it with a GPU.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "executor/evaluate.hpp"
#include "executor/exact/exact.hpp"
#include "executor/exact/narrow_floats.hpp"
#include "frontends/ptx/reader.hpp"
#include "ir/float_bits.hpp"
#include "support/bits.hpp"
#include "tests/catch.hpp"

namespace warpwise {
namespace {

// The body finds two buffers in %in and %out, the thread in %t, the block in %b, the thread's place in the
// grid in %i, and the address of out[%i] in %mine. Its first line is line 10.
struct ValuesRig {
  static constexpr std::uint64_t in_base = 0x7f00'0000'0000, out_base = 0x7f00'4000'0000;
  std::vector<std::uint32_t> in = std::vector<std::uint32_t>(4096), out = in;
  DeviceMemory memory;
  DeviceBuffer &in_buffer = add(in_base, in), &out_buffer = add(out_base, out);
  Launch launch;
  ExactOptions options{.threads = 3};
  std::string declarations;
  VariableAddresses variables;

  ValuesRig(std::uint32_t blocks, std::uint32_t threads) {
    launch.grid.x = blocks;
    launch.block.x = threads;
    const std::uint64_t pointers[] = {in_base, out_base};
    launch.parameters.resize(sizeof pointers);
    std::memcpy(launch.parameters.data(), pointers, sizeof pointers);
  }

  DeviceBuffer& add(std::uint64_t base, std::vector<std::uint32_t>& words) {
    return memory.add(base, {reinterpret_cast<std::uint8_t*>(words.data()), 4 * words.size()});
  }

  [[nodiscard]] ExactKernel kernel(const std::string& body) const {
    const std::string text = ".version 8.0\n.target sm_90\n.address_size 64\n" + declarations + R"(
.visible .entry k(.param .u64 p0, .param .u64 p1) {
.reg .b32 %r<10>, %t, %b, %i; .reg .b64 %d<10>, %in, %out, %mine; .reg .f32 %f<10>; .reg .pred %p<10>;
.shared .align 16 .b8 tile[1024]; ld.param.u64 %in, [p0]; ld.param.u64 %out, [p1];
mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %r0, %ntid.x; mad.lo.u32 %i, %b, %r0, %t;
mad.wide.u32 %mine, %i, 4, %out;
)" + body + "\nret;\n}\n";
    return ExactKernel(PtxModule(text, "test.ptx").decode_for_values("k"), variables);
  }

  ExactResult run(const std::string& body) { return kernel(body).run(launch, memory, options); }
  void finish(const std::string& body) {
    const ExactResult result = run(body);
    INFO(result.message);
    REQUIRE(result.status == ExactStatus::Finished);
  }
  [[nodiscard]] bool knows(std::uint64_t word) const { return !out_buffer.first_unknown(4 * word, 4); }
};

using Bases = std::vector<std::uint64_t>;

TEST_CASE("single instructions give their documented bits") {
  const auto [text, expected] = GENERATE(table<std::string, std::uint32_t>({
      {"add.rz.f32 %r1, 0f3f800000, 0f33ffffff;", 0x3f800000},
      {"add.rp.f32 %r1, 0f3f800000, 0f00000001;", 0x3f800001},
      {"fma.rm.f32 %r1, 0f3f800000, 0f3f800000, 0f80000001;", 0x3f7fffff},
      {"add.f32 %r1, 0f00000001, 0f00000001;", 2},
      {"add.ftz.f32 %r1, 0f00000001, 0f00000001;", 0},
      {"min.f32 %r1, 0f00000000, 0f80000000;", 0x80000000},
      {"max.f32 %r1, 0f7fc00000, 0f3f800000;", 0x3f800000},
      {"cvt.rzi.s32.f32 %r1, 0f7f800000;", 0x7fffffff},
      {"cvt.rni.s32.f32 %r1, 0f40200000;", 2},
      {"cvt.rzi.s8.f32 %r1, 0fc4000000;", 0xffffff80},
      {"cvt.rz.f32.u32 %r1, 0xffffffff;", 0x4f7fffff},
      {"cvt.rn.f16x2.f32 %r1, 0f477ff000, 0f33800000;", 0x7c000001},
      {"cvt.rn.bf16x2.f32 %r1, 0f3f818000, 0f3f808000;", 0x3f823f80},
      {"cvt.rna.tf32.f32 %r1, 0f3f801000;", 0x3f802000},
      {"{ .reg .b16 %h; cvt.rn.satfinite.e4m3x2.f32 %h, 0f447a0000, 0fbf800000; cvt.rn.f16x2.e4m3x2 %r1, %h; "
       "}",
       0x5f00bc00},
      {"div.s32 %r1, 0x80000000, -1;", 0x80000000},
      {"div.u32 %r1, 0xffffffff, 1;", 0xffffffff},
      {"div.u32 %r1, 0xfffffffd, 0x7fffffff;", 1},
      {"div.u32 %r1, 0xffffffff, 2;", 0x7fffffff},
      {"rem.s32 %r1, -7, 2;", 0xffffffff},
      {"rem.u32 %r1, 7, 0;", 0xffffffff},
      {"{ .reg .b16 %h; cvt.rn.f16.s32 %h, 2051; cvt.u32.u16 %r1, %h; }", 0x6802},
      {"{ .reg .b16 %h; cvt.rz.f16.u32 %h, 0xffffffff; cvt.u32.u16 %r1, %h; }", 0x7bff},
      {"setp.ltu.f32 %p1, 0f7fc00000, 0f00000000; selp.u32 %r1, 1, 2, %p1;", 1},
      {"setp.ge.f32 %p1, 0f7fc00000, 0f00000000; selp.u32 %r1, 1, 2, %p1;", 2},
      {"mov.u32 %r1, 1; setp.eq.u32 %p1, %t, 0; @%p1 mov.u32 %r1, 2; add.u32 %r1, %r1, 1;", 3},
      {"mov.u32 %r1, 1; again: shl.b32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 9; @%p1 bra again;", 16},
      {"shr.s32 %r1, -8, 40;", 0xffffffff},
      {"shl.b32 %r1, 1, 32;", 0},
      {"add.u32 %r2, %t, 28; bfe.s32 %r1, 0x90000000, %r2, 8;", 0xfffffff9},
      {"brev.b32 %r1, 6;", 0x60000000},
      {"prmt.b32 %r1, 0x33221180, 0x77665544, 0x7481;", 0x7744ff11},
      {"mul.hi.s64 %d1, -2, 3; cvt.u32.u64 %r1, %d1;", 0xffffffff},
      {"st.shared.u8 [tile], 0x80; ld.shared.s8 %d1, [tile]; shr.u64 %d1, %d1, 32; cvt.u32.u64 %r1, %d1;",
       0xffffffff},
      {"st.shared.u32 [tile], 0x3c004000; red.shared.add.noftz.f16x2 [tile], 0x3c003c00; ld.shared.u32 %r1, "
       "[tile];",
       0x40004200},
  }));
  INFO(text);
  ValuesRig rig(1, 1);
  rig.finish(text + " st.global.u32 [%out], %r1;");
  CHECK(rig.knows(0));
  CHECK(rig.out[0] == expected);
}

// The sample's arithmetic is a second implementation, with no special loops.
TEST_CASE("operations on fixed and varying operands agree with the sample's") {
  using enum Opcode;
  const auto [name, operation] = GENERATE(table<std::string, Operation>({
      {"shl.b64 %d3, %d1, B32", {ShiftLeft, Type::U64}},
      {"shr.u64 %d3, %d1, B32", {ShiftRight, Type::U64}},
      {"shr.s64 %d3, %d1, B32", {ShiftRight, Type::S64}},
      {"shr.s32 %r3, %r1, B32", {ShiftRight, Type::S32}},
      {"add.s64 %d3, %d1, B64", {Add, Type::S64}},
      {"sub.s64 %d3, %d1, B64", {Sub, Type::S64}},
      {"mul.wide.s32 %d3, %r1, B32", {MulWideAdd, Type::S32}},
      {"mul.wide.u32 %d3, %r1, B32", {MulWideAdd, Type::U32}},
      {"div.s32 %r3, %r1, B32", {Div, Type::S32}},
      {"div.u32 %r3, %r1, B32", {Div, Type::U32}},
      {"rem.s32 %r3, %r1, B32", {Rem, Type::S32}},
      {"setp.lt.s64 %p1, %d1, B64; selp.u32 %r3, 1, 0, %p1",
       {.code = Compare, .type = Type::S64, .mode = Less}},
      {"setp.le.u64 %p1, %d1, B64; selp.u32 %r3, 1, 0, %p1",
       {.code = Compare, .type = Type::U64, .mode = Less | Equal}},
  }));
  const std::uint64_t b =
      GENERATE(0ULL, 1ULL, 4ULL, 31ULL, 32ULL, 33ULL, 64ULL, 1ULL << 31, ~0ULL, 0x1'0000'0007ULL);
  const bool is_fixed = GENERATE(false, true), is_wide = name.find("B64") != std::string::npos;
  std::string text = name;
  text.replace(text.find('B'), 3,
               is_fixed  ? std::to_string(is_wide ? b : b & 0xffffffff)
               : is_wide ? "%d2"
                         : "%r2");
  CAPTURE(text, b);
  ValuesRig rig(1, 32);
  Value a = Value::of(0), expected;
  a.uniform = false;
  for (unsigned lane = 0; lane < 32; ++lane)
    a.bits[lane] = lane < 8 ? b + lane - 4 : lane < 12 ? 0x80000000ULL << (lane % 2 * 32) : scramble(lane);
  std::memcpy(rig.in.data(), a.bits.data(), sizeof a.bits);
  std::memcpy(&rig.in[64], &b, sizeof b);
  rig.finish(
      "mad.wide.u32 %d4, %t, 8, %in; ld.global.u64 %d1, [%d4]; ld.global.u64 %d2, [%in+256];"
      "cvt.u32.u64 %r1, %d1; cvt.u32.u64 %r2, %d2;" +
      text + (text.find("%r3") != std::string::npos ? "; cvt.u64.u32 %d3, %r3" : "") +
      "; mad.wide.u32 %d4, %t, 8, %out; st.global.u64 [%d4], %d3;");
  evaluate(operation, a, Value::of(b), Value::of(0), all_lanes, expected);
  CHECK(std::memcmp(rig.out.data(), expected.bits.data(), sizeof expected.bits) == 0);
}

TEST_CASE("a sum of halves is rounded once") {
  for (std::uint32_t half = 0; half < 0x7c00; half += 7) {
    const double low = float_from_bits(half, Type::F16);
    const double tie = (low + std::min(float_from_bits(half + 1, Type::F16), 65536.0)) / 2;
    for (const double value :
         {low, tie, -tie, std::nextafter(tie, 0), -std::nextafter(tie, 1e9), 1e300 * low})
      REQUIRE(exact::double_to_half(value) == float_to_bits(value, Type::F16));
  }
}

TEST_CASE("one access may reach two buffers, and cross a multiple of 4 GiB") {
  ValuesRig rig(2, 32);
  std::vector<std::uint32_t> crossing(64);
  std::iota(crossing.begin(), crossing.end(), 100);
  std::iota(rig.in.begin(), rig.in.end(), 0);
  const std::uint64_t base = 0x7e01'0000'0000 - 40;
  rig.add(base, crossing);
  std::memcpy(&rig.in[1000], &base, sizeof base);
  rig.finish(R"(ld.global.u64 %d1, [%in+4000]; setp.lt.u32 %p1, %i, 50; selp.b64 %d1, %d1, %in, %p1;
    mad.wide.u32 %d1, %i, 4, %d1; ld.global.u32 %r1, [%d1]; st.global.u32 [%mine], %r1;)");
  for (std::uint32_t i = 0; i < 64; ++i) CHECK(rig.out[i] == (i < 50 ? 100 + i : i));
}

TEST_CASE("a later lane's fault is found where earlier accesses were good") {
  const std::string wrong = GENERATE("16384", "2", "-4", "0x100000000");
  ValuesRig rig(1, 96);
  const ExactResult result = rig.run("setp.eq.u32 %p1, %t, 95; add.u64 %d1, %out, " + wrong +
                                     "; selp.b64 %d1, %d1, %mine, %p1; st.global.u32 [%d1], 1;");
  CHECK(result.status == ExactStatus::BadAddress);
}

TEST_CASE("an unknown word of a matrix spoils its row or its column of the product") {
  const std::uint32_t word = GENERATE(9U, 64U + 22);  // in row 2 of A, or column 5 of B
  ValuesRig rig(1, 32);
  std::ranges::fill(rig.in, 0x3c003c00);
  rig.in_buffer.set_unknown(4 * word, 1);
  rig.finish(R"(mad.wide.u32 %d1, %t, 4, %in; ld.global.u32 %r1, [%d1]; ld.global.u32 %r2, [%d1+128];
    ld.global.u32 %r3, [%d1+256]; mov.f32 %f0, 0f3f800000;
    mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%f1, %f2, %f3, %f4}, {%r1, %r2}, {%r3}, {%f0, %f0, %f0, %f0};
    mad.wide.u32 %d2, %t, 8, %out; st.global.v2.f32 [%d2], {%f1, %f2}; st.global.v2.f32 [%d2+256], {%f3, %f4};)");
  for (std::uint32_t i = 0; i < 128; ++i) {
    const bool is_spoilt = word == 9 ? i / 8 == 2 : i % 8 == 5;
    CHECK(rig.knows(i) == !is_spoilt);
    CHECK((is_spoilt || std::bit_cast<float>(rig.out[i]) == 9));
  }
}

TEST_CASE("a shuffle takes the same lanes whether its operands are fixed or not") {
  const std::string mode = GENERATE("idx", "up", "down", "bfly"),
                    clamp = GENERATE("0", "31", "0x1807", "0x101f");
  ValuesRig rig(1, 32);
  rig.in[0] = 3;
  rig.finish("ld.global.u32 %r1, [%in]; shfl.sync." + mode + ".b32 %r2|%p1, %t, 3, " + clamp +
             ", -1;"
             "shfl.sync." +
             mode + ".b32 %r3|%p2, %t, %r1, " + clamp +
             ", -1; @%p1 add.u32 %r2, %r2, 100;"
             "@%p2 add.u32 %r3, %r3, 100; st.global.u32 [%mine], %r2; st.global.u32 [%mine+128], %r3;");
  CHECK(std::equal(rig.out.begin(), rig.out.begin() + 32, rig.out.begin() + 32));
}

TEST_CASE("a matrix product counts by its work") {
  ValuesRig rig(1, 32);
  const std::uint64_t without = rig.run("").instructions;
  const ExactResult result = rig.run(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%f1, %f2, %f3, %f4},"
      "{%r1, %r2}, {%r3}, {%f0, %f0, %f0, %f0};");
  CHECK(result.instructions - without == 1 + 16 * 8 * 8 / 128);
}

TEST_CASE("a warp may wait for another through volatile shared memory") {
  ValuesRig rig(1, 64);
  rig.finish(R"(setp.lt.u32 %p1, %t, 32; @%p1 bra poll; st.volatile.shared.u32 [tile], 7; exit;
    poll: ld.volatile.shared.u32 %r1, [tile]; setp.eq.u32 %p1, %r1, 0; @%p1 bra poll; st.global.u32 [%mine], %r1;)");
  CHECK(rig.out[31] == 7);
}

TEST_CASE("a block may wait for the one before it") {
  ValuesRig rig(2000, 64);
  rig.finish(R"(mad.wide.u32 %d1, %b, 4, %out; mov.u32 %r1, 0; setp.ne.u32 %p1, %t, 0; @%p1 bra done;
    setp.eq.u32 %p2, %b, 0; @%p2 bra add;
    poll: ld.volatile.global.u32 %r1, [%d1+-4]; setp.eq.u32 %p2, %r1, 0; @%p2 bra poll;
    add: add.u32 %r1, %r1, 3; st.volatile.global.u32 [%d1], %r1;
    done: bar.sync 0;)");
  CHECK(rig.out[1999] == 6000);
}

TEST_CASE("a cooperative grid meets at the driver's barrier") {
  ValuesRig rig(60, 64);
  rig.finish(R"(mad.wide.u32 %d1, %i, 4, %in; st.global.u32 [%d1], %i; bar.sync 0;
    setp.ne.u32 %p1, %t, 0; @%p1 bra met;
    mov.u32 %r1, %envreg2; mov.u32 %r2, %envreg1; mov.b64 %d2, {%r1, %r2}; atom.add.release.gpu.u32 %r3, [%d2+4], 1;
    poll: ld.acquire.gpu.u32 %r3, [%d2+4]; setp.lt.u32 %p2, %r3, 60; @%p2 bra poll;
    met: bar.sync 0; sub.u32 %r4, 3839, %i; mad.wide.u32 %d1, %r4, 4, %in; ld.global.u32 %r5, [%d1];
    st.global.u32 [%mine], %r5;)");
  for (std::uint32_t i = 0; i < 3840; i += 61) CHECK(rig.out[i] == 3839 - i);
}

TEST_CASE("the lanes of a warp take a lock in turn") {
  ValuesRig rig(12, 64);
  rig.finish(R"(take: atom.global.cas.b32 %r1, [%in], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra take;
    ld.global.u32 %r2, [%out]; add.u32 %r2, %r2, 1; st.global.u32 [%out], %r2; membar.gl;
    atom.global.exch.b32 %r1, [%in], 0;)");
  CHECK(rig.out[0] == 12 * 64);
}

TEST_CASE("lanes that are apart meet at different __syncwarps, and reduce by their masks") {
  ValuesRig rig(1, 32);
  rig.finish(R"(setp.lt.u32 %p1, %t, 16; @%p1 bra low;
    st.shared.u32 [tile], 5; bar.warp.sync -1; ld.shared.u32 %r1, [tile+4]; bra both;
    low: st.shared.u32 [tile+4], 7; bar.warp.sync -1; ld.shared.u32 %r1, [tile];
    both: selp.b32 %r2, 0xffff, 0xffff0000, %p1; redux.sync.add.u32 %r1, %r1, %r2; st.global.u32 [%mine], %r1;)");
  CHECK(rig.out[0] == 16 * 5);
  CHECK(rig.out[31] == 16 * 7);
}

TEST_CASE("a recursive function keeps each call's registers") {
  ValuesRig rig(1, 12);
  rig.declarations =
      ".func (.reg .b32 %y) fib(.reg .b32 %x) { .reg .b32 %a, %c; .reg .pred %q; mov.u32 %y, %x; "
      "setp.lt.u32 %q, %x, 2; @%q ret; sub.u32 %a, %x, 1; call (%a), fib, (%a); sub.u32 %c, %x, 2; "
      "call (%c), fib, (%c); add.u32 %y, %a, %c; ret; }";
  rig.finish("call (%r1), fib, (%t); st.global.u32 [%mine], %r1;");
  CHECK(std::vector(rig.out.begin(), rig.out.begin() + 12) ==
        std::vector<std::uint32_t>{0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89});
}

TEST_CASE("variables are where the caller put them") {
  ValuesRig rig(1, 1);
  std::vector<std::uint32_t> counter = {40}, scale = {2};
  rig.declarations =
      ".global .u32 counter; .const .u32 scale; .global .u32 own = 9; .global .u64 to = generic(counter);";
  rig.variables = {{"counter", 0x7e00'0000'0000}, {"scale", 0x7e00'0000'1000}};
  rig.add(0x7e00'0000'0000, counter);
  rig.add(0x7e00'0000'1000, scale);
  const std::string body =
      "ld.const.u32 %r1, [scale]; red.global.add.u32 [counter], %r1;"
      "ld.global.u32 %r2, [own]; st.global.u32 [%out], %r2; ld.global.u64 %d1, [to]; st.global.u64 [%out+8], "
      "%d1;";
  rig.finish(body);
  CHECK(counter[0] == 42);
  CHECK(rig.out[0] == 9);
  CHECK(rig.out[3] == 0x7e00);
  CHECK(rig.kernel(body).footprint(rig.launch, rig.memory).writes ==
        Bases{0x7e00'0000'0000, ValuesRig::out_base});
}

TEST_CASE("printf prints in the order of the blocks") {
  ValuesRig rig(2, 1);
  rig.declarations =
      ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b); .global .b8 form[] = {";
  for (const char letter : std::string("%02d %.1f%%\n")) rig.declarations += std::to_string(letter) + ",";
  rig.declarations += "0};";
  const ExactResult result =
      rig.run(R"(.local .align 8 .b8 list[16]; .param .b64 a; .param .b64 b; .param .b32 r;
    st.local.u32 [list], %b; st.local.f64 [list+8], 2.5; cvta.global.u64 %d1, form; cvta.local.u64 %d2, list;
    st.param.b64 [a], %d1; st.param.b64 [b], %d2; call (r), vprintf, (a, b);)");
  CHECK(result.printed == "00 2.5%\n01 2.5%\n");
}

TEST_CASE("unknown bytes spoil only what is computed from them") {
  ValuesRig rig(1, 32);
  std::iota(rig.in.begin(), rig.in.end(), 0);
  rig.in_buffer.set_unknown(4 * 5 + 3, 1);
  rig.out_buffer.set_unknown(0, 4 * rig.out.size());
  rig.finish(R"(mad.wide.u32 %d1, %t, 4, %in; ld.global.u32 %r1, [%d1]; mad.wide.u32 %d2, %t, 4, tile;
    st.shared.u32 [%d2], %r1; ld.shared.u32 %r1, [%d2]; shfl.sync.bfly.b32 %r2, %r1, 1, 31, -1;
    st.global.u32 [%mine], %r2; setp.eq.u32 %p1, %t, 5; selp.b32 %r3, 0, %r1, %p1; st.global.u32 [%mine+128], %r3;
    red.global.add.u32 [%in+400], %r1;)");
  for (std::uint32_t i = 0; i < 65; ++i) CHECK(rig.knows(i) == (i != 4 && i != 64));
  CHECK(rig.out[5] == 4);
  CHECK(rig.in_buffer.first_unknown(24, 1000) == 400);
}

TEST_CASE("a value that is not computed is unknown, and its line is named") {
  const std::string text = GENERATE("mov.u32 %r1, %clock;", "ld.global.u32 %r1, [%in+-4];");
  ValuesRig rig(1, 1);
  const ExactResult result = rig.run(text + "\nst.global.u32 [%out], %r1;");
  CHECK(result.status == ExactStatus::Finished);
  CHECK(result.message.starts_with("test.ptx:10:"));
  CHECK(!rig.knows(0));
  CHECK(rig.knows(1));
}

TEST_CASE("a run that cannot end says why and where, and leaves its outputs unknown") {
  using enum ExactStatus;
  const auto [text, status] = GENERATE(table<std::string, ExactStatus>({
      {"st.global.u32 [%out+16384], 1;", BadAddress},
      {"ld.global.u32 %r1, [%in+0x1000000];", BadAddress},
      {"ld.global.u32 %r1, [%in+2];", BadAddress},
      {"st.shared.u32 [tile+1024], 1;", BadAddress},
      {"setp.eq.u32 %p1, %i, 70; @%p1 trap;", Trap},
      {"shr.u32 %r1, %t, 5; bar.sync %r1;", Deadlock},
      {"poll: ld.volatile.global.u32 %r1, [%in]; setp.eq.u32 %p1, %r1, 0; @%p1 bra poll;", Deadlock},
      {"mov.u32 %r1, %clock; setp.eq.u32 %p1, %r1, 0; @%p1 exit;", Undecidable},
      {"mov.u32 %r1, %clock; mad.wide.u32 %d1, %r1, 4, %out; st.global.u32 [%d1], 1;", Undecidable},
      {"mbarrier.arrive_drop.shared.b64 _, [tile];", Undecidable},
  }));
  INFO(text);
  ValuesRig rig(4, 64);
  const ExactResult result = rig.run(text + "\nst.global.u32 [%mine], 1;");
  CHECK(result.status == status);
  INFO(result.message);
  CHECK(result.message.starts_with("test.ptx:10:"));
  CHECK(!rig.knows(4095));
  CHECK(!rig.in_buffer.first_unknown(0, 4 * rig.in.size()));
}

TEST_CASE("a long loop of equal polls is no deadlock") {
  ValuesRig rig(2, 32);
  rig.finish(R"(mov.u32 %r2, 0; again: ld.volatile.global.u32 %r1, [%in]; add.u32 %r2, %r2, 1;
    setp.lt.u32 %p1, %r2, 2000; @%p1 bra again; st.global.u32 [%mine], %r2;)");
  CHECK(rig.out[63] == 2000);
}

TEST_CASE("the budget and the cancel hook end an endless kernel") {
  const std::string endless = "again: st.global.u32 [%mine], 1; bra again;";
  ValuesRig rig(4, 32);
  rig.options.max_instructions = 50'000;
  CHECK(rig.run(endless).status == ExactStatus::OverBudget);
  rig.options = {.cancelled = [asked = 0]() mutable { return ++asked > 1; }};
  CHECK(rig.run(endless).status == ExactStatus::Cancelled);
  CHECK(!rig.knows(0));
}

TEST_CASE("the footprint tells payload from indices and from pointers") {
  const ValuesRig rig(1, 32);
  const auto footprint = [&](const std::string& body) {
    return rig.kernel(body).footprint(rig.launch, rig.memory);
  };
  const Bases in = {ValuesRig::in_base}, out = {ValuesRig::out_base}, both = {in[0], out[0]};
  const BufferUse copy = footprint("ld.global.u32 %r1, [%in]; st.global.u32 [%mine], %r1;");
  CHECK(std::tie(copy.reads, copy.writes) == std::tie(in, out));
  CHECK(copy.steers.empty());
  const BufferUse scatter =
      footprint(R"(ld.global.u64 %d1, [%in]; st.shared.u64 [tile], %d1; ld.shared.u64 %d2, [tile];
    shl.b64 %d2, %d2, 2; add.u64 %d2, %d2, %out; st.global.u32 [%d2], 1;)");
  CHECK(std::tie(scatter.steers, scatter.writes) == std::tie(in, out));
  CHECK(footprint("ld.global.u64 %d1, [%in]; st.global.u32 [%d1], 1;").writes == both);
}

}  // namespace
}  // namespace warpwise
