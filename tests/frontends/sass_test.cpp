// The cubin reader and the decoder, on stored and hand-written listings. These need no tools.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "executor/run_sample.hpp"
#include "frontends/sass/reader.hpp"
#include "hwdb/database.hpp"
#include "ir/tensor_memory.hpp"
#include "ir/workload.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"
#include "tests/catch.hpp"

namespace warpwise {
namespace {

std::string sass_sample(const std::string& architecture, const char* extension) {
  return read_bytes(WARPWISE_SOURCE_DIR "/tests/data/sass/sample_" + architecture + extension);
}

// Statements are separated by "; ". One that ends in a colon is a label, and one in #HEX has those control
// bits.
Program program_of_listing(std::string_view statements, std::uint32_t architecture = 90) {
  std::string listing = ".section .text.k,\"ax\"\n";
  unsigned address = 0;
  for (std::string_view text : split(statements, ';')) {
    text = trim(text);
    if (text.ends_with(':') || text.starts_with("//")) {
      listing += fmt::format("{}\n", text);
      continue;
    }
    const std::size_t mark = text.find('#');
    const std::string_view control = mark == std::string_view::npos ? "000fe2" : text.substr(mark + 1);
    listing += fmt::format("/*{:04x}*/ {} ; /* 0x0 */\n/* 0x{}0000000000 */\n", address, text.substr(0, mark),
                           control);
    address += sass::instruction_bytes;
  }
  Cubin cubin{.target = fmt::format("sm_{}", architecture), .architecture = architecture};
  cubin.functions.push_back({.symbol = "k", .is_kernel = true, .code_bytes = address});
  return decode_sass(cubin, listing, "k", "k.cubin");
}

// One warp, with a buffer as its first parameter and `rest` after it.
WarpTrace run_machine_code(const Program& program, std::uint32_t rest = 0) {
  Launch launch;
  launch.block = {32, 1, 1};
  launch.memory.place("out");
  const std::uint64_t arguments[] = {buffer_address(0), rest};
  launch.parameters.resize(sizeof arguments);
  std::memcpy(launch.parameters.data(), arguments, sizeof arguments);
  static const Gpu gpu = load_gpu("h100-sxm");
  return make_workload(std::make_shared<Program>(program), launch, gpu).trace_block(0).warps.at(0);
}

const Instruction& first_with(const Program& program, Action action) {
  const auto found = std::ranges::find(program.instructions, action, &Instruction::action);
  REQUIRE(found != program.instructions.end());
  return *found;
}

TEST_CASE("a cubin gives each kernel's needs", "[sass]") {
  const std::string architecture = GENERATE("sm_80", "sm_90");
  const Cubin cubin = read_cubin(sass_sample(architecture, ".cubin"), "sample");
  CHECK(cubin.target == architecture);
  CHECK(cubin.kernel_symbols().size() == 3);
  const CubinFunction& kernel = *cubin.function("data");
  CHECK(kernel.static_shared_bytes == 400);
  CHECK(kernel.stack_bytes == 32);
  CHECK(kernel.barriers == 1);
  CHECK(kernel.max_block_threads == 128U);
  REQUIRE(kernel.parameters.size() == 3);
  CHECK(kernel.parameters[2].offset == 10);
  CHECK(kernel.parameters[2].bytes == 2);
}

TEST_CASE("a damaged cubin or listing is refused, or read without harm", "[sass]") {
  const std::string bytes = sass_sample("sm_90", ".cubin"), listing = sass_sample("sm_90", ".sass");
  CHECK_THROWS_WITH(read_cubin("\177ELF of another kind.", "a.o"), ContainsSubstring("a.o: not a cubin"));
  CHECK_THROWS_WITH(read_cubin(bytes.substr(0, bytes.size() / 2), "a.cubin"), ContainsSubstring("cut short"));
  CHECK_THROWS_AS(decode_sass(read_cubin(bytes, "a"), listing.substr(0, 900), "data", "a"), InputError);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    std::string inputs[] = {bytes, listing};
    std::string& victim = inputs[round % 2];
    for (int flip = 0; flip < 8; ++flip) victim[random() % victim.size()] = victim[random() % victim.size()];
    try {
      for (const char* kernel : {"data", "calls", "choose"})
        decode_sass(read_cubin(inputs[0], "a"), inputs[1], kernel, "a");
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("compiled kernels store where their source says", "[sass]") {
  const std::string architecture = GENERATE("sm_80", "sm_90");
  const auto [kernel, argument, offset] = GENERATE(table<std::string, std::uint32_t, std::uint64_t>({
      {"data", 1 | 1000 << 16, 3 + 200 + 2000},
      {"calls", 10, 55030},
      {"calls", 7, 13049},
      {"choose", 0, 10},
      {"choose", 2, 32},
      {"choose", 3, 43},
      {"choose", 5, 65},
      {"choose", 6, 99},
  }));
  const Cubin cubin = read_cubin(sass_sample(architecture, ".cubin"), "sample");
  const Program program = decode_sass(cubin, sass_sample(architecture, ".sass"), kernel, "sample");
  std::vector<Event> events = run_machine_code(program, argument).events;
  std::erase_if(events, [](const Event& event) { return event.space != Space::Global || event.lanes == 0; });
  CHECK(events.back().address - buffer_address(0) == offset);
}

TEST_CASE("instructions compute what the hardware does", "[sass]") {
  // R2 is all ones, R3 is 6 and P1 is true. The result is the lowest R0 of any lane.
  const auto [statements, expected] = GENERATE(table<std::string, std::uint32_t>({
      {"IADD3 RZ, P0, P2, R2, R2, R3; IADD3.X R0, RZ, R3, RZ, P0, P2", 8},
      {"IADD3 RZ, P0, R3, -RZ, RZ; IMAD.X R0, RZ, RZ, R3, P0", 7},
      {"IMAD.WIDE R4, R2, R3, RZ; MOV R0, R5", 0xffffffff},
      {"IMAD.WIDE.U32 R4, R2, R3, RZ; MOV R5, 0x2; IMAD.HI.U32 R0, RZ, RZ, R4", 2},
      {"IMAD.WIDE.U32 R4, R2, R3, RZ; @!P1 BRA `(.L); MOV R5, 0x2; .L:; IMAD.HI.U32 R0, RZ, RZ, R4", 2},
      {"LEA.HI R0, R2, R3, RZ, 0x4", 21},
      {"LEA.HI.X.SX32 R0, R2, R3, 0x2, P1", 6},
      {"SHF.R.U64 R0, RZ, 0x21, R3", 3},
      {"SHF.L.W.U32.HI R0, R2, 0x21, R3", 13},
      {"FLO.U32.SH R0, RZ", 0xffffffff},
      {"BMSK R0, 0x4, R3", 0x3f0},
      {"I2F R4, R3; I2F R5, R2; FFMA2 R6, R4.F32x2.LO_HI, R4.F32, -R4.F32x2.HI_LO; F2I R0, R7", 37},
      {"I2F R4, R3; I2F R5, R2; FADD2 R6, R4.F32x2.HI_LO, R4.F32; F2I R0, R6", 12},
      {"MOV R4, 0x40004200; I2F R5, R3; FHFMA R6, R4, R4.H1, R5; F2I R0, R6", 12},
      {"S2R R4, SR_LANEID; I2F R4, -R4; CREDUX.MAXABS.F32 UR4, R4; F2I R0, UR4", 31},
      {"ISETP.LT.AND.EX P0, PT, R3, 0x6, PT, P1; SEL R0, R3, RZ, P0", 6},
      {"R2P PR, R3, 0x7; P2R R0, PR, RZ, 0x5", 4},
      {"PLOP3.LUT P0, PT, P1, P2, PT, 0x20, 0x0; SEL R0, R3, RZ, P0", 6},
      {"S2R R4, SR_GTMASK; POPC R4, R4; REDUX.SUM UR4, R4; MOV R0, UR4", 496},
      {"MOV R0, RZ; ELECT P0, URZ, PT; VOTE.ANY R0, PT, P0", 1},
      {"S2R R4, SR_LANEID; ISETP.LT.AND P0, PT, R4, R3, PT; BAR.RED.POPC 0x0, !P0; B2R.RESULT R0", 26},
      {"MOV R0, 0x1; BRA.DIV UR4, `(.L); MOV R0, R3; .L:", 6},
      {"MOV R0, 0x1; @P1 BRA !P1, `(.L); MOV R0, R3; .L:", 6},
  }));
  INFO(statements);
  const Program program =
      program_of_listing("MOV R2, 0xffffffff; MOV R3, 0x6; ISETP.EQ.AND P1, PT, RZ, RZ, PT; " + statements +
                         "; MOV R1, c[0x0][0x214]; STG.E.U8 [R0.64], RZ; EXIT");
  CHECK(run_machine_code(program).events.back().address - buffer_address(0) == expected);
}

TEST_CASE("control bits and register banks come with each instruction", "[sass]") {
  const Program program = program_of_listing(
      "LDG.E R0, [R2.64] #000ea2; FFMA R1, R2.reuse, R4, R6 #004fc8; FFMA R1, R2, R4, R7; FFMA R1, R2, R2, "
      "R4; IMAD.WIDE R2, R3, R5, R6");
  const auto control = [&](std::size_t index) { return program.instructions[index + 1].control; };
  CHECK(control(0).write_scoreboard == 2);
  CHECK(control(0).read_scoreboard == Control::none);
  CHECK_FALSE(control(0).yield);
  CHECK(control(1).wait_mask == 4);
  CHECK(control(1).stall_cycles == 4);
  CHECK(control(1).yield);
  CHECK(control(1).read_cycles_reused == 3);
  CHECK(control(2).read_cycles == 2);
  CHECK(control(2).bank_reads == std::array<std::uint8_t, 2>{1, 1});
  CHECK(control(3).bank_reads == std::array<std::uint8_t, 2>{2, 0});
  CHECK(program.instructions[5].pipe == Pipe::IntMul);
  CHECK(program.instructions[5].passes == 2);
}

TEST_CASE("asynchronous work keeps its groups and sizes", "[sass]") {
  const Program program = program_of_listing(
      "LDGDEPBAR #000e22; UTMACMDFLUSH #0003e2; DEPBAR.LE SB0, 0x2; DEPBAR.LE SB1, 0x1; DEPBAR.LE SB3, 0x0, "
      "{4};"
      "HGMMA.64x128x16.F32 R24, gdesc[UR8].tnspB, R24, gsb0; WARPGROUP.DEPBAR.LE gsb0, 0x1;"
      "HMMA.1688.F32.TF32 R4, R16, R2, R4; UTMALDG.3D [UR8], [UR6]");
  CHECK(first_with(program, Action::AsyncWait).count == 2);
  CHECK(first_with(program, Action::BulkWait).count == 1);
  CHECK(program.instructions[5].control.wait_mask == 0x18);
  CHECK(first_with(program, Action::Wgmma).matrix_fma == 16 * 128 * 16);
  CHECK(first_with(program, Action::Wgmma).bytes == (64 + 128) * 16 * 2 / 4);
  CHECK_FALSE(first_with(program, Action::WgmmaCommit).issued);
  CHECK(first_with(program, Action::WgmmaWait).count == 1);
  CHECK(first_with(program, Action::Mma).matrix_type == MatrixType::Tf32);
  CHECK(first_with(program, Action::Mma).matrix_fma == 16 * 8 * 8);
  CHECK(first_with(program, Action::BulkLoad).values.size() == 3 + 3);
}

TEST_CASE("a tcgen05 product's work follows from its form and its descriptor", "[sass]") {
  constexpr std::uint32_t shape = 128 / 16 << 24 | 64 / 8 << 17, sparse = 4, deep = 1U << 31;
  using Row = std::tuple<std::string, std::uint32_t, double, std::uint32_t>;
  const auto [start, descriptor, multiply_adds, bytes] = GENERATE_COPY(values<Row>({
      {"UTCHMMA gdesc[UR8], gdesc[UR10]", shape, 128 * 64 * 16, (128 + 64) * 32},
      {"UTCHMMA.2CTA gdesc[UR8], gdesc[UR10]", shape, 64 * 64 * 16, (64 + 32) * 32},
      {"UTCQMMA tmem[UR8], gdesc[UR10]", shape | sparse, 128 * 64 * 32, 64 * 64},
      {"UTCIMMA gdesc[UR8].A_REUSE.A_KEEP, gdesc[UR10]", shape, 128 * 64 * 32, 64 * 32},
      {"UTCHMMA.WS gdesc[UR8], gdesc[UR10].B_REUSE", shape, 128 * 64 * 16, 128 * 32},
      {"UTCOMMA.BLOCK16 gdesc[UR8], gdesc[UR10]", shape | deep, 128 * 64 * 96, (128 + 64) * 48},
  }));
  const Program program = program_of_listing(
      fmt::format("UMOV UR5, 0x{:x}; {}, tmem[UR12], tmem[UR4], idesc[UR5], UP0; EXIT", descriptor, start),
      100);
  const TmemWork work =
      tmem_work(first_with(program, Action::TmemMma), run_machine_code(program).events.at(0).amount);
  CHECK(work.multiply_adds() == multiply_adds);
  CHECK(work.a_bytes + work.b_bytes == bytes);
}

TEST_CASE("Blackwell's copies and loads keep their sizes", "[sass]") {
  const Program program = program_of_listing(
      "UTCCP.T.S.2CTA.4x32dp128bit tmem[UR4+0x10], gdesc[UR8]; LDTM.16dp256bit.x8 R4, tmem[UR4];"
      "STTM.x2 tmem[UR4], R4; UTMALDG.2D.GATHER4 [UR8], [UR4]; LDSM.U4x16P64TO8.MT1616.2 R16, [R0]",
      100);
  CHECK(first_with(program, Action::TmemCopy).bytes == 32 * 16);
  CHECK(first_with(program, Action::TmemLoad).bytes == 32 * 4);
  CHECK(first_with(program, Action::TmemStore).bytes == 2 * 4);
  CHECK(first_with(program, Action::BulkLoad).values.size() == 3 + 5);
  CHECK(first_with(program, Action::LoadMatrix).count == 4);
}

TEST_CASE("a range test is only run where the root reaches an address", "[sass]") {
  const std::string address = GENERATE("R2", "R4");
  const Program program = program_of_listing(
      "MUFU.RSQ R4, R0; ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 BRA `(.L); CALL.REL.NOINC "
      "`($__cuda_sm20_sqrt_slowpath);"
      ".L:; STS [" +
      address + "], R4; EXIT; $__cuda_sm20_sqrt_slowpath:; MOV R4, RZ; RET.REL.NODEC R8 `(k)");
  CHECK(program.range_tests.empty() == (address == "R4"));
}

// The lanes of each issue of the first instruction called `name`.
std::vector<LaneMask> issues_of(const Program& program, const std::string& name) {
  const auto index =
      std::ranges::find(program.instructions, name, &Instruction::name) - program.instructions.begin();
  std::vector<LaneMask> issues;
  for (const Run& run : run_machine_code(program).runs) {
    if (index >= run.first && index < run.first + run.count) issues.push_back(run.lanes);
  }
  std::ranges::sort(issues);
  return issues;
}

TEST_CASE("a division takes its slow path for a known 0, and never for unknown data", "[sass]") {
  const auto [numerator, slow] = GENERATE(table<std::string, std::vector<LaneMask>>({
      {"S2R R0, SR_TID.X; I2F R0, R0", {1}},
      {"MOV R0, 0x40000000", {}},
      {"LDS R0, [RZ]; FADD R0, R0, -R0", {}},
  }));
  const Program program = program_of_listing(
      numerator +
      "; MOV R3, 0x40400000; MUFU.RCP R4, R3; FCHK P0, R0, R3; @!P0 BRA `(.L); CALL.REL.NOINC "
      "`($__cuda_sm3x_div_rn_noftz_f32_slowpath); .L:; EXIT; $__cuda_sm3x_div_rn_noftz_f32_slowpath:; NOP; "
      "RET.REL.NODEC R8 `(k)");
  CHECK(issues_of(program, "NOP") == slow);
}

TEST_CASE("divergent lanes run apart until the code joins them", "[sass]") {
  const Program program = program_of_listing(
      "S2R R0, SR_LANEID; ISETP.LT.AND P0, PT, R0, 0x8, PT; BSSY B0, `(.J); @P0 BRA `(.L); MOV R1, RZ; .L:; "
      "NOP; "
      "BSYNC B0; .J:; LOP3.LUT R2, R0, 0x10, RZ, 0xc0, !PT; WARPSYNC.EXCLUSIVE R2; REDUX.SUM UR4, R0; BSYNC "
      "B1; EXIT");
  CHECK(issues_of(program, "NOP") == std::vector<LaneMask>{0xff, 0xffffff00});
  CHECK(issues_of(program, "BSYNC").size() == 2);
  CHECK(issues_of(program, "LOP3.LUT") == std::vector<LaneMask>{0xffffffff});
  CHECK(issues_of(program, "REDUX.SUM") == std::vector<LaneMask>{0xffff, 0xffff0000});
  CHECK(issues_of(program, "EXIT") == std::vector<LaneMask>{0xffffffff});
}

TEST_CASE("inlined library code counts at the user's line", "[sass]") {
  const Program program = program_of_listing(
      R"(//## File "lib.h", line 80 inlined at "k.cu", line 3; //## File "k.cu", line 3 inlined at "k.cu", line 9;)"
      R"(//## File "k.cu", line 9; NOP; EXIT)");
  CHECK(program.files == std::vector<std::string>{"k.cu"});
  CHECK(program.instructions[2].source.line == 3);
}

TEST_CASE("what is not known is refused in a way that allows PTX instead", "[sass]") {
  CHECK_THROWS_AS(program_of_listing("NEWOP R0, R1"), UnsupportedSass);
  CHECK_THROWS_AS(program_of_listing("EXIT", 70), UnsupportedSass);
  CHECK_THROWS_WITH(program_of_listing("NOP; IADD3.NEW R0, R1, R2, RZ"),
                    ContainsSubstring("modifier .NEW is not known") && ContainsSubstring("0x10"));
}

TEST_CASE("after an early test of an mbarrier, the warp waits at the branch and issues no retry") {
  const std::string branch = GENERATE("@!P1 BRA `(.L_x_1)", "BRA !P1, `(.L_x_1)");
  const Program program = program_of_listing(
      "SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [UR4], R2; BAR.SYNC.DEFER_BLOCKING 0x0;" + branch +
      "; .L_x_0:; EXIT; .L_x_1:; SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR4], R2; @!P0 BRA `(.L_x_1);"
      "BRA `(.L_x_0)");
  CHECK(std::ranges::count(program.instructions, Action::MbarrierWait, &Instruction::action) == 1);
  CHECK(&first_with(program, Action::MbarrierWait) > &first_with(program, Action::Exit));
  CHECK(std::ranges::count(program.instructions, true, &Instruction::issued) == 4);
}

}  // namespace
}  // namespace warpwise
