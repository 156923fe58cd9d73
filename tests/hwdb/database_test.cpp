#include "hwdb/database.hpp"
#include "hwdb/fields.hpp"
#include "hwdb/names.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/toml.hpp"
#include "tests/catch.hpp"

namespace warpwise {
namespace {

void audit_origins(const Gpu& gpu) {
  for (const auto& [key, provenance] : gpu.origins) {
    INFO(key);
    CHECK(provenance.origin != Origin::User);
    CHECK((provenance.origin == Origin::Assumed || !provenance.source.empty()));
  }
}

void audit_nvidia_limits(const Gpu& gpu) {
  const SharedMemory& shared = gpu.shared;
  CHECK(gpu.architecture == "sm_" + std::to_string(gpu.compute_capability));
  CHECK(gpu.limits.threads_per_block <= gpu.limits.warps_per_sm * gpu.limits.warp_size);
  CHECK(gpu.registers.per_block <= gpu.registers.per_sm);
  CHECK(shared.per_block_bytes <= shared.per_sm_bytes);
  CHECK((shared.opt_in_bytes == 0 || shared.opt_in_bytes + shared.reserved_bytes == shared.per_sm_bytes));
  CHECK((shared.carveout_steps_bytes.empty() || shared.carveout_steps_bytes.back() == shared.per_sm_bytes));
  CHECK((!gpu.l1.includes_shared || gpu.l1.size_bytes > shared.per_sm_bytes));
  // The schedulers can keep the fp32 lanes busy.
  CHECK(gpu.throughput.fp32 * gpu.issue.interval_cycles <= gpu.issue.schedulers * gpu.issue.width * 32);
  CHECK(gpu.throughput.fp64 < gpu.throughput.fp32);
  CHECK(gpu.timing.pipe(Pipe::Fp32).latency_cycles > 0);
}

}  // namespace

TEST_CASE("every bundled file is complete, consistent, sourced and found by its own names") {
  for (const EmbeddedFile& file : embedded_files()) {
    INFO(file.path);
    const std::string id(file.path.substr(file.path.find('/') + 1));
    if (file.path.starts_with("timing/")) {
      CHECK((find_embedded("arch/" + id) != nullptr || find_embedded("gpus/" + id) != nullptr));
    }
    if (!file.path.starts_with("arch/") && !file.path.starts_with("gpus/")) continue;
    const Gpu gpu = load_gpu(id);
    audit_origins(gpu);
    if (gpu.vendor == Vendor::Nvidia) audit_nvidia_limits(gpu);
    if (file.path.starts_with("gpus/")) CHECK_NOTHROW(gpu.require_device());
    CHECK(&resolve_gpu_name(gpu.name) == &file);
    const Toml root = parse_toml(file.text, id);
    if (const Toml* aliases = root.find("aliases")) {
      for (const Toml& alias : aliases->as_array()) CHECK(&resolve_gpu_name(alias.as_string()) == &file);
    }
  }
}

TEST_CASE("peaks worked out from the files match the datasheets") {
  const std::pair<const char*, double> tflops[] = {
      {"tesla-c2050", 1.03}, {"tesla-k40", 5.04},   {"p100-sxm2", 10.6}, {"v100-sxm2", 15.7},
      {"t4", 8.1},           {"a100-sxm-40", 19.5}, {"rtx-3090", 35.6},  {"rtx-4090", 82.6},
      {"h100-sxm", 67},      {"rtx-5090", 104.8}};
  for (const auto& [id, peak] : tflops) {
    const Gpu gpu = load_gpu(id);
    CHECK(2e-6 * gpu.throughput.fp32 * gpu.device.sm_count * gpu.device.boost_clock_mhz ==
          Approx(peak).epsilon(0.01));
  }
}

TEST_CASE("names as people type them") {
  for (const char* name : {"sm_90", "SM90", "sm_90a", "9.0", "compute_90", "cc 9.0"})
    CHECK(load_gpu(name).id == "sm_90");
  for (const char* name : {"H100 SXM", "h100_sxm", "NVIDIA H100 80GB HBM3"})
    CHECK(load_gpu(name).id == "h100-sxm");
  CHECK(load_gpu("NVIDIA A100-SXM4-40GB").id == "a100-sxm-40");
  CHECK(load_gpu("10.0").id == "sm_100");
  CHECK_THROWS_WITH(load_gpu("h100"), ContainsSubstring("h100-pcie, h100-sxm"));
  CHECK_THROWS_WITH(load_gpu("h100-smx"), ContainsSubstring("did you mean 'h100-sxm'"));
  CHECK_THROWS_WITH(load_gpu("GTX 1080"), ContainsSubstring("did you mean 'gtx-1080-ti'"));
  CHECK_THROWS_WITH(load_gpu(""), ContainsSubstring("unknown GPU"));
  CHECK_THROWS_WITH(load_gpu("sm_90").require_device(), ContainsSubstring("device.sm_count"));
}

TEST_CASE("a user's file extends a bundled one, or another of theirs") {
  const TemporaryFolder folder;
  write_file(folder.file("base.toml"), "schema = 1\ninherits = 'H100 SXM'\n[device]\nsm_count = 60\n");
  write_file(folder.file("mine.toml"),
             "inherits = 'base.toml'\n[device]\nl2_bytes = { value = '25 MiB', origin = 'measured' }\n");
  const Gpu gpu = load_gpu(folder.file("mine.toml"));
  CHECK(gpu.id == "mine");
  CHECK(gpu.device.sm_count == 60);
  CHECK(gpu.device.l2_bytes == 25 << 20);
  CHECK(gpu.clusters.group_sms.empty());
  CHECK(gpu.origins.at("device.sm_count").origin == Origin::User);
  CHECK(gpu.origins.at("device.l2_bytes").origin == Origin::Measured);
  write_file(folder.file("base.toml"), "inherits = 'mine.toml'\n");
  CHECK_THROWS_WITH(load_gpu(folder.file("mine.toml")), ContainsSubstring("circle"));
}

TEST_CASE("a measurement is only inherited by another architecture") {
  CHECK(load_gpu("h100-sxm").origins.at("banks.paired_loads").origin == Origin::Measured);
  CHECK(load_gpu("b200").origins.at("banks.paired_loads").origin == Origin::Inherited);
}

TEST_CASE("bad hardware files are refused with line and cause") {
  const std::pair<const char*, const char*> cases[] = {
      {"schema = 2", "f.toml:2: schema 2 is newer"},
      {"device.sm_cuont = 4", "f.toml:2: unknown key 'device.sm_cuont'; did you mean 'device.sm_count'"},
      {"device.sm_count = -4", "f.toml:2: device.sm_count must be zero or more"},
      {"device.sm_count = 1e12", "at most"},
      {"limits.warp_size = 0", "above zero"},
      {"banks.count = 33", "power of two"},
      {"limits.grid_dims = [1]", "three numbers"},
      {"limits.warp_size = 'unknown'", "limits.warp_size is missing"},
      {"device.bandwidth_gbs = nan", "finite"}};
  for (const auto& [line, cause] : cases) {
    CHECK_THROWS_WITH(parse_gpu(std::string("inherits = 'sm_90'\n") + line, "f.toml"),
                      ContainsSubstring(cause));
  }
}

TEST_CASE("overrides") {
  Gpu gpu = load_gpu("h200",
                     {"bandwidth*=2", "l1.size_bytes = 512K", "sm_count-=2", "timing.l2.latency_cycles=100"});
  CHECK(gpu.device.bandwidth_gbs == 9600);
  CHECK(gpu.l1_bytes(0) == 512 << 10);
  CHECK(gpu.device.sm_count == 130);
  CHECK(gpu.timing.l2.latency_cycles == 100);
  CHECK_THROWS_WITH(apply_override(gpu, "latency_cycles=1"), ContainsSubstring("fits several"));
  for (const char* bad :
       {"sm_count", "=1", "sm_count/=0", "sm_count*=1e300", "banks.interleave_bytes=8", "rule*=2"}) {
    CHECK_THROWS_AS(apply_override(gpu, bad), InputError);
  }
  CHECK(gpu.banks.interleave_bytes == 4);
}

}  // namespace warpwise
