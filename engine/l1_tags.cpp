#include "engine/l1_tags.hpp"

#include "engine/scramble.hpp"
#include "kernel/trace.hpp"

namespace warpwise {
namespace {

// NVIDIA does not document the ways. With hashed sets, this many behave much like a fully associative cache.
constexpr std::uint64_t l1_ways = 8;

}  // namespace

L1Tags::L1Tags(std::uint64_t bytes) : sets_(bytes / line_bytes / l1_ways) {}

L1Tags::Line& L1Tags::allocate(std::uint64_t line) {
  if (lines_.empty()) lines_.resize(sets_ * l1_ways);
  // Consecutive lines take consecutive sets, so that an array that fits has no conflicts.
  const std::uint64_t set = (line + (scramble(line / sets_) >> 32)) % sets_;
  Line* const ways = &lines_[set * l1_ways];
  Line* oldest = ways;
  for (Line* way = ways; way != ways + l1_ways; ++way) {
    if (way->tag == line) {
      way->used = ++accesses_;
      return *way;
    }
    if (way->used < oldest->used) oldest = way;
  }
  *oldest = {line, ++accesses_, 0, 0};
  return *oldest;
}

}  // namespace warpwise
