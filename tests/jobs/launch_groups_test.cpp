#include "jobs/program/launch_groups.hpp"

#include <cstring>

#include "tests/catch.hpp"
#include "tests/ptx_workload.hpp"

namespace warpwise::testing {
namespace {

// The group of each launch. Its parameters are given as words.
std::vector<std::size_t> groups_of(std::shared_ptr<const Program> program, std::uint32_t blocks,
                                   const std::vector<std::vector<std::uint64_t>>& parameters) {
  std::vector<SharedLaunch> launches;
  for (const std::vector<std::uint64_t>& words : parameters) {
    KernelLaunch launch{.grid = {blocks, 1, 1}, .block = {32, 1, 1}};
    launch.parameters.resize(sizeof(std::uint64_t) * words.size());
    std::memcpy(launch.parameters.data(), words.data(), launch.parameters.size());
    launches.push_back(std::make_shared<const KernelLaunch>(launch));
  }
  LaunchGroups groups(std::move(program));
  groups.add(launches);
  std::vector<std::size_t> numbers;
  for (const SharedLaunch& launch : launches) numbers.push_back(groups.group_of(*launch).value());
  return numbers;
}

TEST_CASE("a parameter tells launches apart only if they reach the code that uses it") {
  const auto program =
      program_with("setp.eq.u32 %p0, %n, 0; @%p0 bra END;" + load_from("%i") + "END:" + store_at("%i"));
  const std::uint64_t in = buffer_address(0), out = buffer_address(1);
  CHECK(groups_of(program, 4, {{1, out, 0}, {2, out, 0}, {2, out + 4, 0}, {in, out, 1}, {in + 4, out, 1}}) ==
        std::vector<std::size_t>{0, 0, 1, 2, 3});
}

TEST_CASE("of a table in the parameters, only the places that the grid indexes count") {
  const std::string text = R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .align 8 .b8 table[24]) {
.reg .b64 %d; .reg .b32 %r;
mov.u64 %d, table; mov.u32 %r, %ctaid.x; mad.wide.u32 %d, %r, 8, %d; ld.param.u64 %d, [%d];
st.global.u32 [%d], %r; ret;
})";
  const auto program = std::make_shared<const Program>(PtxModule(text, "test.ptx").decode("k", {}).program);
  const std::uint64_t out = buffer_address(0);
  const std::vector<std::vector<std::uint64_t>> tables{
      {out, out, out}, {out, out, out + 4}, {out, out + 4, out}};
  CHECK(groups_of(program, 2, tables) == std::vector<std::size_t>{0, 0, 1});
  CHECK(groups_of(program, 3, tables) == std::vector<std::size_t>{0, 1, 2});
}

}  // namespace
}  // namespace warpwise::testing
