"""Times launches back to back in a CUDA graph."""

import struct
import time
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p, create_string_buffer
from functools import partial
from pathlib import Path

from harness.cases import Case, HarnessError
from harness.driver import Gpu, Kernel

REPLAYS = 7
REPLAY_US = 4000  # A graph holds this much work, within the next two limits.
FEWEST_LAUNCHES, MOST_LAUNCHES = 3, 200
HANG_S = 4
# At its power limit the GPU lowers its clock, and raises it only slowly. Rest, or the next case pays.
THROTTLED_SHARE, REST_S = 0.89, 0.3
ERROR_NOT_READY, ATTRIBUTE_CLOCK_KHZ = 600, 13  # of cuda.h
STAMP_LAUNCH = {"kernel": "stamp", "grid": [512, 1, 1], "block": [1, 1, 1], "dyn_smem": 0}


class Timer:
    def __init__(self, gpu: Gpu, helpers: Path) -> None:
        self.gpu = gpu
        self.stamps = [Kernel(gpu, helpers, STAMP_LAUNCH, [struct.pack("i", slot)]) for slot in (0, 1)]
        self.stamped = gpu.get(c_uint64, "cuModuleGetGlobal_v2", None, gpu.module(helpers), b"stamps")
        self.events = [gpu.get(c_void_p, "cuEventCreate", 0) for _ in range(REPLAYS + 1)]
        self.handover = gpu.get(c_void_p, "cuEventCreate", 0)
        self.boost_mhz = gpu.get(c_int, "cuDeviceGetAttribute", ATTRIBUTE_CLOCK_KHZ, gpu.device).value / 1000
        self.side = gpu.new_stream()

    def use_two_streams(self) -> None:
        """Once a process has launched graphs in two streams, each launch in a later graph costs 0.18 us more.

        The first batch was measured in that state, so all are.
        """
        for _ in range(2):
            self.gpu.stream = self.gpu.new_stream()
            self.measure([self.stamps[0]], concurrent=False)

    def follow(self, leader: c_void_p, follower: c_void_p) -> None:
        self.gpu.call("cuEventRecord", self.handover, leader)
        self.gpu.call("cuStreamWaitEvent", follower, self.handover, 0)

    def enqueue(self, kernels: list[Kernel], concurrent: bool) -> None:
        stream = self.gpu.stream
        if concurrent:
            self.follow(stream, self.side)
        for at, kernel in enumerate(kernels):
            kernel.enqueue(self.side if concurrent and at else stream)
        if concurrent:
            self.follow(self.side, stream)

    def wait(self, event: c_void_p) -> int | None:
        """Returns the lowest SM clock seen meanwhile."""
        give_up, clocks = time.monotonic() + HANG_S, [self.gpu.sm_mhz()]
        while (status := self.gpu.cuda.cuEventQuery(event)) == ERROR_NOT_READY:
            if time.monotonic() > give_up:
                raise HarnessError(f"still running after {HANG_S} s")
            time.sleep(0.0005)
            clocks.append(self.gpu.sm_mhz())
        self.gpu.check("the launch", status)
        return min(filter(None, clocks), default=None)

    def repeat(self, work: Callable[[], None], count: int) -> tuple[list[float], int | None]:
        """One untimed run, then `count` timed ones, all queued at once so that the GPU never idles."""
        for at, event in enumerate(self.events[: count + 1]):
            work()
            if at == 0:
                self.stamps[0].enqueue(self.gpu.stream)
            self.gpu.call("cuEventRecord", event, self.gpu.stream)
        self.stamps[1].enqueue(self.gpu.stream)
        mhz = self.wait(self.events[count])
        spans = zip(self.events[:count], self.events[1:], strict=False)
        return [1000 * self.gpu.get(c_float, "cuEventElapsedTime", *span).value for span in spans], mhz

    def mean_mhz(self) -> int:
        """Of the last `repeat`. NVML's reading lags by many launches; this one is counted on the SM."""
        data = create_string_buffer(32)
        self.gpu.call("cuCtxSynchronize")
        self.gpu.call("cuMemcpyDtoH_v2", data, self.stamped, c_size_t(len(data)))
        first_cycle, first_ns, last_cycle, last_ns = struct.unpack("4Q", data.raw)
        return round(1000 * int(last_cycle - first_cycle) / max(int(last_ns - first_ns), 1))

    def measure(self, kernels: list[Kernel], concurrent: bool) -> Case:
        gpu, graph = self.gpu, c_void_p()
        work = partial(self.enqueue, kernels, concurrent)
        (rough_us,), _ = self.repeat(work, 1)
        launches = max(FEWEST_LAUNCHES, min(MOST_LAUNCHES, int(REPLAY_US / max(rough_us, 1))))
        gpu.call("cuStreamBeginCapture_v2", gpu.stream, 0)
        for _ in range(launches):
            work()
        gpu.call("cuStreamEndCapture", gpu.stream, byref(graph))
        ready = gpu.get(c_void_p, "cuGraphInstantiateWithFlags", graph, c_uint64(0))
        replays_us, mhz = self.repeat(partial(gpu.call, "cuGraphLaunch", ready, gpu.stream), REPLAYS)
        mean_mhz = self.mean_mhz()
        if mean_mhz < THROTTLED_SHARE * self.boost_mhz:
            time.sleep(REST_S)
        gpu.call("cuGraphExecDestroy", ready)
        gpu.call("cuGraphDestroy", graph)
        return {
            "in_graph": launches,
            "replays_us": [round(us / launches, 3) for us in replays_us],
            "sm_mhz": mhz,
            "mean_mhz": mean_mhz,
        }
