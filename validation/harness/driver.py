"""The few calls of the CUDA driver and NVML that the harness needs, through ctypes.

A Python int is passed as a C int, so every address and size is wrapped in c_uint64 or c_size_t.
"""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from harness.cases import HarnessError

# Enumerators of cuda.h and nvml.h.
FUNCTION_ATTRIBUTES = {"static_smem": 1, "local_bytes": 3, "regs": 4}
MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4
STREAM_NON_BLOCKING = 1
NVML_CLOCK_SM = 1


class LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", c_uint64), ("value", c_uint * 16))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("dyn_smem", c_uint),
        ("stream", c_void_p),
        ("attributes", POINTER(LaunchAttribute)),
        ("attribute_count", c_uint),
    )


class Gpu:
    """The primary context of device 0, and one stream."""

    def __init__(self) -> None:
        try:
            self.cuda = ctypes.CDLL("libcuda.so.1")
            self.nvml = ctypes.CDLL("libnvidia-ml.so.1")
        except OSError as error:
            raise HarnessError(f"no NVIDIA driver: {error}") from error
        self.call("cuInit", 0)
        self.device = self.get(c_int, "cuDeviceGet", 0)
        self.call("cuCtxSetCurrent", self.get(c_void_p, "cuDevicePrimaryCtxRetain", self.device))
        self.stream = self.new_stream()
        self.modules: dict[Path, c_void_p] = {}
        self.monitor = c_void_p()
        if self.nvml.nvmlInit_v2() or self.nvml.nvmlDeviceGetHandleByPciBusId_v2(
            self.text("cuDeviceGetPCIBusId").encode(), byref(self.monitor)
        ):
            self.monitor = c_void_p()

    def check(self, name: str, status: int) -> None:
        if status:
            text = c_char_p()
            self.cuda.cuGetErrorName(status, byref(text))
            raise HarnessError(f"{name}: {text.value.decode() if text.value else status}")

    def call(self, name: str, *args: Any) -> None:
        self.check(name, getattr(self.cuda, name)(*args))

    def get(self, kind: Any, name: str, *args: Any) -> Any:
        """For the calls whose first parameter is their result."""
        result = kind()
        self.call(name, byref(result), *args)
        return result

    def text(self, name: str) -> str:
        result = ctypes.create_string_buffer(64)
        self.call(name, result, len(result), self.device)
        return result.value.decode()

    def new_stream(self) -> c_void_p:
        stream: c_void_p = self.get(c_void_p, "cuStreamCreate", STREAM_NON_BLOCKING)
        return stream

    def module(self, cubin: Path) -> c_void_p:
        if cubin not in self.modules:
            self.modules[cubin] = self.get(c_void_p, "cuModuleLoadData", cubin.read_bytes())
        return self.modules[cubin]

    def upload(self, address: int, data: bytes) -> None:
        self.call("cuMemcpyHtoD_v2", c_uint64(address), data, c_size_t(len(data)))

    def sm_mhz(self) -> int | None:
        mhz = c_uint()
        if not self.monitor or self.nvml.nvmlDeviceGetClockInfo(self.monitor, NVML_CLOCK_SM, byref(mhz)):
            return None
        return mhz.value


class Kernel:
    """A function with its launch shape and arguments, ready to be enqueued any number of times."""

    def __init__(self, gpu: Gpu, cubin: Path, case: dict[str, Any], args: Sequence[bytes]) -> None:
        self.gpu = gpu
        self.function = gpu.get(c_void_p, "cuModuleGetFunction", gpu.module(cubin), case["kernel"].encode())
        self.values = [ctypes.create_string_buffer(arg, len(arg)) for arg in args]
        self.pointers = (c_void_p * len(args))(*map(ctypes.addressof, self.values))
        self.config = LaunchConfig(tuple(case["grid"]), tuple(case["block"]), case["dyn_smem"])
        if "cluster" in case:
            self.cluster = LaunchAttribute(LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, tuple(case["cluster"]))
            self.config.attributes, self.config.attribute_count = ctypes.pointer(self.cluster), 1
        if case["dyn_smem"]:
            gpu.call("cuFuncSetAttribute", self.function, MAX_DYNAMIC_SHARED_SIZE_BYTES, case["dyn_smem"])

    def enqueue(self, stream: c_void_p) -> None:
        self.config.stream = stream
        self.gpu.call("cuLaunchKernelEx", byref(self.config), self.function, self.pointers, None)

    def resources(self) -> dict[str, int]:
        found = {
            name: self.gpu.get(c_int, "cuFuncGetAttribute", attribute, self.function).value
            for name, attribute in FUNCTION_ATTRIBUTES.items()
        }
        x, y, z = self.config.block
        query = (
            "cuOccupancyMaxActiveBlocksPerMultiprocessor",
            self.function,
            x * y * z,
            c_size_t(self.config.dyn_smem),
        )
        return {**found, "blocks_per_sm": self.gpu.get(c_int, *query).value}
