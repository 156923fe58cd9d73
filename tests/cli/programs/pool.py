"""Uses memory as PyTorch does with expandable segments: many tensors in one reserved range, each reported."""

import ctypes as c
import sys

cuda, nvml = c.CDLL(None), c.CDLL("libnvidia-ml.so.1")
pool, handle, module, saxpy, blas = (c.c_void_p() for _ in range(5))
count, memory, size = c.c_uint(), (c.c_uint64 * 3)(), c.c_size_t(2 << 20)
assert cuda.cuMemAddressReserve(c.byref(pool), c.c_size_t(1 << 37), None, None, None) == 0
assert cuda.cuMemCreate(c.byref(handle), size, (c.c_int * 8)(1, 0, 1), None) == 0
assert cuda.cuMemMap(pool, size, None, handle, None) == cuda.cuMemRelease(handle) == 0
assert nvml.nvmlInit() == nvml.nvmlDeviceGetCount_v2(c.byref(count)) == 0
assert nvml.nvmlDeviceGetMemoryInfo(None, memory) == 0


def tensor(offset, value):
    address = c.c_void_p(pool.value + offset)
    cuda["_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"](address, c.c_int64(512), None, None, 1)
    assert cuda.cuMemcpyHtoD(address, c.byref(c.c_float(value)), c.c_size_t(4)) == 0
    return address


def item(address):
    value = c.c_float()
    assert cuda.cuMemcpyDtoH(c.byref(value), address, c.c_size_t(4)) == 0
    return value.value


x, y = tensor(0, 3), tensor(512, 1)
assert cuda.cuModuleLoad(c.byref(module), sys.argv[1].encode()) == 0
assert cuda.cuModuleGetFunction(c.byref(saxpy), module, b"saxpy") == 0
arguments = c.c_int(1), c.c_float(2), x, y
pointers = (c.c_void_p * 4)(*map(c.addressof, arguments))
assert cuda.cuLaunchKernel(saxpy, 1, 1, 1, 32, 1, 1, 0, None, pointers, None) == 0
# The launch has not been computed yet, and a library's unknown result takes the place of its input.
product = tensor(0, 5)
assert cuda.cublasCreate_v2(c.byref(blas)) == cuda.cublasSdgmm(blas, 0, 1, 1, y, 1, y, 1, product, 1) == 0
print(f"{count.value} device, {memory[2] >> 20} MiB used: {[item(y), item(product)]}")

# Two long launches, and a short one whose table of pointers names the first one's result to no purpose.
PICK = b""".version 8.0
.target sm_90
.address_size 64
.visible .entry pick(.param .align 8 .b8 table[16], .param .u64 out) {
.reg .b64 %d<3>; .reg .b32 %r;
mov.u64 %d0, table; mov.u32 %r, %ctaid.x; mad.wide.u32 %d0, %r, 8, %d0; ld.param.u64 %d1, [%d0];
ld.param.u64 %d2, [out]; ld.global.u32 %r, [%d1]; st.global.u32 [%d2], %r; ret;
}"""
unused, wanted, picked, pick = tensor(1024, 1), tensor(1536, 2), tensor(2048, 0), c.c_void_p()
for result in (unused, wanted):
    pointers[2], pointers[3] = c.addressof(y), c.addressof(result)
    assert cuda.cuLaunchKernel(saxpy, 2048, 1, 1, 1024, 1, 1, 0, None, pointers, None) == 0
assert cuda.cuModuleLoadData(c.byref(module), PICK) == 0
assert cuda.cuModuleGetFunction(c.byref(pick), module, b"pick") == 0
table = (c.c_void_p * 2)(y, unused)
pointers[0], pointers[1] = c.addressof(table), c.addressof(picked)
assert cuda.cuLaunchKernel(pick, 1, 1, 1, 1, 1, 1, 0, None, pointers, None) == 0
print(f"the budget is enough for one: {[item(picked), item(wanted)]}")
