// Results as JSON, one line a series, and the loop that keeps one benchmark's failure from the others.
#pragma once

#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <vector>

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorName(status));
}

// The median of repeated readings, and their interquartile range as a share of it.
struct Reading {
  double value = 0;
  double spread = 0;

  Reading operator*(double factor) const { return {value * factor, spread}; }
  Reading operator/(double divisor) const { return {value / divisor, spread}; }
  friend Reading operator/(double amount, Reading by) { return {amount / by.value, by.spread}; }
};

inline Reading summarise(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const size_t count = values.size();
  const double median = values[count / 2];
  const double range = values[count - 1 - count / 4] - values[count / 4];
  return {median, median == 0 ? 0 : range / std::fabs(median)};
}

// Calls `measure` once to warm caches and clocks, then for the readings.
template <class Measure>
Reading repeat(Measure measure, int readings = 5) {
  measure();
  std::vector<double> values;
  for (int i = 0; i < readings; ++i) values.push_back(measure());
  return summarise(values);
}

inline std::string json_number(double value, const char* format) {
  if (!std::isfinite(value)) return "null";
  char text[40];
  std::snprintf(text, sizeof text, format, value);
  return text;
}

// A name or a number, as JSON.
struct Label {
  std::string json;
  Label(const char* name) : json('"' + std::string(name) + '"') {}
  template <class Number>
  Label(Number number) : json(json_number(static_cast<double>(number), "%.12g")) {}
};

// Each point is its position on the axes, then the value and the spread. Printed when it goes out of scope.
class Series {
 public:
  Series(const char* name, const char* unit, std::initializer_list<Label> axes)
      : head_("{\"name\":" + Label(name).json + ",\"unit\":" + Label(unit).json + ",\"axes\":[" + join(axes) +
              "]") {}
  Series(const Series&) = delete;
  ~Series() {
    if (!points_.empty()) std::printf("%s,\"points\":[%s]}\n", head_.c_str(), points_.c_str());
    std::fflush(stdout);
  }

  void add(std::initializer_list<Label> position, Reading reading) {
    points_ += (points_.empty() ? "[" : ",[") + join(position) + "," + json_number(reading.value, "%.5g") +
               "," + json_number(std::round(reading.spread * 1000) / 1000, "%g") + "]";
  }

 private:
  static std::string join(std::initializer_list<Label> labels) {
    std::string text;
    for (const Label& label : labels) text += (text.empty() ? "" : ",") + label.json;
    return text;
  }

  std::string head_, points_;
};

struct Benchmark {
  const char* name;
  void (*run)();
};

inline void report_failure(const char* name, const char* reason) {
  std::printf("{\"name\":\"%s\",\"error\":\"%s\"}\n", name, reason);
  std::fprintf(stderr, "microbench: %s failed: %s\n", name, reason);
  std::fflush(stdout);
}

// Runs benchmarks from `first` until one fails, and exits with that one's number (from 1), or with 0.
[[noreturn]] inline void run_until_failure(const std::vector<Benchmark>& benchmarks, size_t first) {
  constexpr unsigned patience_seconds = 25;
  static volatile sig_atomic_t current = 0;
  for (const int fatal : {SIGALRM, SIGSEGV, SIGFPE, SIGABRT}) signal(fatal, [](int) { _exit(current); });
  for (size_t i = first; i < benchmarks.size(); ++i) {
    current = static_cast<int>(i + 1);
    alarm(patience_seconds);
    try {
      benchmarks[i].run();
      check(cudaDeviceSynchronize());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "microbench: %s\n", error.what());
      _exit(current);
    }
  }
  _exit(0);
}

// A fault spoils a CUDA context for good, so after one the remaining benchmarks get a new process.
inline int run_benchmarks(const std::vector<Benchmark>& benchmarks) {
  for (size_t next = 0; next < benchmarks.size();) {
    const pid_t child = fork();
    if (child == 0) run_until_failure(benchmarks, next);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status)) return 1;
    if (WEXITSTATUS(status) == 0) break;
    const size_t failed = WEXITSTATUS(status) - 1;
    if (failed < next || failed >= benchmarks.size()) return 1;
    report_failure(benchmarks[failed].name, "a CUDA error, a crash or a time-out");
    next = failed + 1;
  }
  return 0;
}
