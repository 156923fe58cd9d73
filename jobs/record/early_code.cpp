#include "jobs/record/early_code.hpp"

#include <set>
#include <thread>

#include "frontends/binaries/built_file.hpp"
#include "frontends/sass/reader.hpp"
#include "frontends/toolkit/cache.hpp"
#include "support/error.hpp"

namespace warpwise::inline jobs {
namespace {

std::optional<unsigned> only_architecture(const BuiltFile& file) {
  constexpr std::size_t most_modules = 64;  // more come from a library, and take long to list
  std::set<unsigned> architectures;
  for (const CodeModule& module : file.modules()) {
    for (const CodeImage& image : module) {
      if (image.kind == CodeImage::Kind::Cubin) architectures.insert(image.target.number);
    }
  }
  if (architectures.size() != 1 || file.modules().size() > most_modules) return std::nullopt;
  return *architectures.begin();
}

}  // namespace

EarlyCode::EarlyCode(const std::string& program)
    : readings_(std::async(std::launch::async, start_readings, program)) {}

// What cannot be read is reported if it is launched.
EarlyCode::Readings EarlyCode::start_readings(const std::string& program) try {
  if (cache_folder().empty() || !names_built_file(program)) return {};
  const BuiltFile file(program);
  const std::optional<unsigned> architecture = only_architecture(file);
  if (!architecture) return {};
  std::vector<BuiltKernel> built = file.kernels_for(*architecture);
  std::erase_if(built, [](const BuiltKernel& kernel) { return kernel.instructions == 0; });
  if (built.size() > std::thread::hardware_concurrency()) return {};
  Readings readings;
  for (const BuiltKernel& kernel : built) {
    const Blob cubin = blob_of(file.unpack(file.image_of(kernel)));
    readings[cubin.key + kernel.symbol] = std::async(std::launch::async, [=, symbol = kernel.symbol] {
      read_sass(text_of(cubin.load()), symbol, program);
    });
  }
  return readings;
} catch (const InputError&) {
  return {};
}

void EarlyCode::wait_for(const KernelLaunch& launch) const {
  const Readings& readings = readings_.get();
  if (const auto reading = readings.find(launch.code.key + launch.symbol); reading != readings.end())
    reading->second.wait();
}

}  // namespace warpwise::inline jobs
