// Work that has no time, beside its harmless kin. None of these was measured.
#include <cstdio>
extern "C" {
__global__ void spins(float* y, long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  y[threadIdx.x] = 1;
}
__global__ void waits(float* y, unsigned long long ns) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
  do {
    __nanosleep(100);
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  } while (now < start + ns);
  y[threadIdx.x] = 1;
}
__global__ void stopwatch(float* y, int steps) {
  const long long start = clock64();
  float v = y[threadIdx.x];
  for (int i = 0; i < steps; ++i) v = v * v + 1;
  y[threadIdx.x] = v + (clock64() - start);
}
__global__ void dozes(const unsigned* ns) { __nanosleep(ns[blockIdx.x]); }
__global__ void chatters(int lines) {
  for (int i = 0; i < lines; ++i) printf("%d\n", i);
}
__global__ void allocates(void** out) { out[threadIdx.x] = malloc(64); }
__global__ void calls(void (**function)(int)) { function[0](threadIdx.x); }

// Unknown data decides how much these do.
__global__ void rows(const int* length, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = y[i];
  for (int k = 0; k < length[i]; ++k) v = sinf(v);
  y[i] = v;
}
__global__ void outliers(const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  if (v > 5)
    for (int k = 0; k < 5000; ++k) v = v * v + 1;
  y[i] = v;
}
__global__ void escapes(const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  for (int k = 0; k < 1000 && v < 4; ++k) v = v * v + x[i];
  y[i] = v;
}
}
__global__ void complains(const float* x, float* y) {
  if (x[threadIdx.x] > 0.5f) printf("%f is too large\n", x[threadIdx.x]);
  y[threadIdx.x] = 1;
}
__global__ void counts_aloud(const float* x) {
  int count = 0;
  while (x[count] > 0.5f) ++count;
  printf("%d\n", count);
}
