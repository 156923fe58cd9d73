__global__ void __launch_bounds__(128) tile(float* p){ __shared__ float s[1250]; s[threadIdx.x]=*p; __syncthreads(); *p=s[(int)p[1]]; }
__global__ void none(float*p){*p=1;}
__device__ int rec(int n){ return n<2?n:rec(n-1)*rec(n-2)+1; }
__global__ void recursive(int* p){ *p=rec(*p); }
