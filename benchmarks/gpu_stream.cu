// The load and triad kernels of gpu-benches' gpu-stream, from their description: one double a thread.
extern "C" __global__ void load(double* a, const double* b, const double* c) {
  const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (b[i] < 0) a[i] = 0;  // never true, but keeps the load
}

extern "C" __global__ void triad(double* a, const double* b, const double* c) {
  const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  a[i] = b[i] + 1.2 * c[i];
}
