// Small kernels with one fault each, and some whose launch must be left alone.
#define KERNEL extern "C" __global__ void
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL copy16(const float4* __restrict__ in, float4* out) { out[THREAD] = in[THREAD]; }

KERNEL copy1(const char* __restrict__ in, char* out) { out[THREAD] = in[THREAD]; }

KERNEL one_field(const float* records, float* out) {
  out[THREAD] = records[THREAD * 16];  // strided
}

KERNEL bytes_one_by_one(const unsigned char* __restrict__ in, unsigned* out) {
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < 16; ++i) sum += in[THREAD * 16 + i];
  out[THREAD] = sum;
}

KERNEL strided_scale(float* data, int n) {
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) data[i] *= 2;
}

KERNEL sum(const float* in, float* total) {
  atomicAdd(total, in[THREAD]);  // contended
}

KERNEL take_ticket(unsigned* counters, unsigned* tickets) {
  tickets[THREAD] = atomicAdd(counters + threadIdx.x % 4, 1);
}

KERNEL two_paths(float* out, int steps) {
  float v = THREAD;
  if (threadIdx.x % 2) {
    for (int s = 0; s < steps; ++s) v = __sinf(v);
  } else {
    for (int s = 0; s < steps; ++s) v = __expf(-v);
  }
  out[THREAD] = v;
}

KERNEL sloppy(float* out, int steps) {
  float v = THREAD;
  for (int s = 0; s < steps; ++s) v = v * 0.9 + 0.1;  // doubles
  out[THREAD] = v;
}

KERNEL __maxnreg__(32) crowded(float* data, int steps) {
  float x[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) x[i] = data[i * 1000000 + THREAD];
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
#pragma unroll
    for (int i = 0; i < 48; ++i) x[i] += x[(i + 1) % 48] * x[(i + 17) % 48];
  }
#pragma unroll
  for (int i = 0; i < 48; ++i) data[i * 1000000 + THREAD] = x[i];
}

// Right only with blocks of 32, though it reads blockDim.
KERNEL reverse_32(const float* in, float* out) {
  __shared__ float tile[32];
  tile[threadIdx.x] = in[THREAD];
  __syncthreads();
  out[THREAD] = tile[blockDim.x - 1 - threadIdx.x];
}

KERNEL fixed_32(const float* in, float* out) {
  out[blockIdx.x * 32 + threadIdx.x] = in[blockIdx.x * 32 + threadIdx.x];
}

KERNEL one_result_a_block(const float* in, float* out) {
  if (in[THREAD] > -1 && threadIdx.x == 0) out[blockIdx.x] = 1;
}
