// A kernel may have thousands of distinct launches, as in an elimination that takes one row at a time. Where
// their times change smoothly, only some are predicted, and each of the others takes the time of one nearby.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace warpwise::inline jobs {

// Launches are numbered in the order in which they were added.
class LaunchSeries {
 public:
  void add(std::uint64_t blocks, std::uint64_t block_threads) {
    launches_.push_back({blocks, block_threads});
  }
  [[nodiscard]] std::size_t size() const { return launches_.size(); }

  // Those whose times are needed next. Empty once every launch has a source.
  std::vector<std::size_t> wanted();
  void set_time(std::size_t launch, double time_us);  // 0 if it has none
  // The launch whose time it takes, which is itself if it was predicted.
  [[nodiscard]] std::optional<std::size_t> source_of(std::size_t launch) const {
    return launches_[launch].source;
  }
  // For one that was not predicted: the nearest that was, on its other side or else before its source.
  [[nodiscard]] std::size_t second_source_of(std::size_t launch) const;

 private:
  struct Member {
    std::uint64_t blocks = 0, block_threads = 0;
    std::optional<std::size_t> source;
    double time_us = 0;
  };

  [[nodiscard]] bool has_outlier() const;
  [[nodiscard]] bool agree(std::size_t one, std::size_t other) const;
  // For the launches from `first` up to but not including `last`, none of which has a source.
  void fill(std::size_t first, std::size_t last, std::vector<std::size_t>& wanted);

  std::vector<Member> launches_;
  std::vector<std::size_t> predicted_;  // ascending
  std::size_t settled_ = 0;             // all before it have a source
  bool is_ragged_ = false;
};

}  // namespace warpwise::inline jobs
