// Transposes an n x n matrix through a tile in shared memory. Launch blocks of 32 x ROWS, one for each tile.
#ifndef PAD
#define PAD 0
#endif
#ifndef ROWS
#define ROWS 8
#endif

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + PAD];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int j = 0; j < 32; j += ROWS) tile[y + j][x] = in[(top + y + j) * n + left + x];
  __syncthreads();
  for (int j = 0; j < 32; j += ROWS) out[(left + y + j) * n + top + x] = tile[x][y + j];
}
