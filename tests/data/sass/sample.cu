// The source of sample_sm_NN.cubin and .sass. To make them again:
//   nvcc -arch=sm_NN -cubin -o sample_sm_NN.cubin sample.cu
//   nvdisasm -c -hex sample_sm_NN.cubin | tr -s ' ' > sample_sm_NN.sass
__constant__ int steps[4] = {3, 5, 7, 11};
__constant__ int set_by_host[4];
__device__ int table[2] = {100, 200};
__device__ int* table_pointer = table;

extern "C" __global__ void __launch_bounds__(128) data(char* out, char pick, short shift) {
  __shared__ int staged[100];
  int spilled[8];  // indexed by a value, so it lives on the stack
  for (int i = 0; i < 8 * pick; ++i) spilled[(i + pick) & 7] = i * shift;
  staged[threadIdx.x] = steps[threadIdx.x & 3] + table_pointer[pick];
  __syncthreads();
  out[staged[threadIdx.x ^ 2] + spilled[(3 * pick) & 7]] = set_by_host[1];
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int triple(int n) { return 3 * n; }
__device__ __noinline__ int square(int n) { return n * n; }
__device__ int (*functions[2])(int) = {triple, square};

extern "C" __global__ void calls(char* out, int n) { out[1000 * fibonacci(n) + functions[n & 1](n)] = 0; }

extern "C" __global__ void choose(volatile char* out, int n) {
  switch (n) {
    case 0: out[10] = 0; break;
    case 1: out[21] = out[1]; break;
    case 2: out[2] = 2; out[32] = 0; break;
    case 3: out[43] = out[3] + out[4]; break;
    case 4: out[54] = out[5] * 3; break;
    case 5: out[6] = out[7]; out[65] = 1; break;
    default: out[99] = 9;
  }
}
