// Each thread keeps a window of values in registers. The launch bounds leave it 32, so a wide window spills.
constexpr int window = 8;

__global__ void __launch_bounds__(1024, 2) smooth(float* data, int stride, int rounds) {
  float values[window];
#pragma unroll
  for (int i = 0; i < window; ++i) values[i] = data[i * stride + threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < window; ++i) values[i] = 0.5f * (values[i] + values[(i + 1) % window]);
  }
#pragma unroll
  for (int i = 0; i < window; ++i) data[i * stride + threadIdx.x] = values[i];
}
