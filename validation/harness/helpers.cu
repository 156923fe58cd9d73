// Fills a buffer with numbers in [0, 1), or with random bits. The kinds are FILL_KINDS of memory.py.
extern "C" __global__ void fill(void* buffer, unsigned long long count, int kind, unsigned long long seed) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    unsigned long long bits = (i + (seed << 40)) * 0x9e3779b97f4a7c15ull;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
    bits ^= bits >> 31;
    const float real = (unsigned)(bits >> 40) * 0x1p-24f;
    unsigned short half;
    asm("cvt.rz.f16.f32 %0, %1;" : "=h"(half) : "f"(real));
    if (kind == 0) ((unsigned char*)buffer)[i] = bits;
    if (kind == 1) ((unsigned short*)buffer)[i] = half;
    if (kind == 2) ((unsigned short*)buffer)[i] = __float_as_uint(real) >> 16;
    if (kind == 3) ((float*)buffer)[i] = real;
    if (kind == 4) ((unsigned*)buffer)[i] = bits;
    if (kind == 5) ((double*)buffer)[i] = (bits >> 11) * 0x1p-53;
    if (kind == 6) ((unsigned long long*)buffer)[i] = bits;
  }
}

// Notes SM 0's cycle count and the time in nanoseconds. Two such stamps give the mean clock between them.
__device__ ulonglong2 stamps[2];
extern "C" __global__ void stamp(int slot) {
  unsigned sm;
  unsigned long long ns;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  if (sm == 0) stamps[slot] = {(unsigned long long)clock64(), ns};
}
