"""`warpwise run`: whole programs on the stand-in CUDA. programs/scenarios.cu checks its own values."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
RUN = ("run", "--gpu", "h100-sxm")

pytestmark = pytest.mark.needs("nvcc", "nvdisasm")


def nvcc(*arguments):
    subprocess.run(["nvcc", "-arch=sm_90", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "two words"
    nvcc("-c", PROGRAMS / "scenarios.cu", "-o", path.with_name("scenarios.o"))
    nvcc("-cudart=shared", path.with_name("scenarios.o"), "-o", path.with_name("scenarios"))
    return path.with_name("scenarios").rename(path)


def answer(warpwise, *command, options=(), status=0):
    """The JSON, with what the program printed and what warpwise warned of."""
    done = warpwise(*RUN, "--json", *options, "--", *command, status=status)
    lines = [
        line for line in done.stderr.splitlines() if not re.fullmatch(r"predicting launches: \d+%", line)
    ]
    return json.loads(done.stdout) | {
        "printed": [line for line in lines if not line.startswith("warpwise: ")],
        "warned": [line for line in lines if line.startswith("warpwise: ")],
    }


def calls(result):
    return {kernel["name"]: kernel["calls"] for kernel in result["kernels"]}


def causes(result):
    return {entry["name"]: entry["cause"] for entry in result["unpredicted"]}


def test_a_program_gets_the_values_that_a_gpu_would_give(warpwise, program):
    scenarios = ["device", "copies", "symbols", "host_memory", "launches", "graphs", "tensor_map", "solver"]
    result = answer(warpwise, program, *scenarios)
    assert result["printed"] == [
        "NVIDIA H100 SXM 9.0: 132 SMs, 80 GiB, L2 52428800, 2048 threads, "
        "232448 shared, 1024 reserved, clusters 1",
        "thread 0 has 42",
        "thread 1 has 42",
        "11 rounds",
    ]
    assert result["warned"] == []
    assert calls(result) == {
        "fill": 15,
        "halve": 11,
        "scale": 9,
        "follow": 1,
        "sum": 1,
        "load_tile": 1,
    }
    assert (result["launches"], list(causes(result)), result["program_status"]) == (39, ["greet"], 0)
    assert result["kernel_time_us"] == pytest.approx(sum(kernel["time_us"] for kernel in result["kernels"]))


def test_events_show_the_predicted_time_of_a_launch_that_another_steers(warpwise, program):
    result = answer(warpwise, program, "timer")
    short, long = map(float, result["printed"])
    assert long / short == pytest.approx(4, rel=0.1)
    assert short + long == pytest.approx(result["kernels"][0]["time_us"], rel=0.05)


def test_a_recording_gives_the_same_answer(warpwise, program, tmp_path):
    live = answer(warpwise, program, "timer", options=["-o", tmp_path / "recording"])
    again = warpwise.json("predict", tmp_path / "recording", "--gpu", "h100-sxm")
    assert again["kernel_time_us"] == pytest.approx(live["kernel_time_us"])
    assert calls(again) == calls(live) == {"spin": 2, "fill": 2}


def test_values_cost_nothing_unless_they_are_read_and_a_repeat_is_computed_once(warpwise, program):
    result = answer(warpwise, program, "unread", "benchmark", options=["--budget", "100000"])
    assert (result["printed"], result["warned"]) == (["last 65536"], [])
    assert calls(result) == {"scale": 1, "fill": 500}


def test_past_the_budget_the_answer_says_where_the_host_read_unknown_data(warpwise, program):
    result = answer(warpwise, program, "benchmark", "managed_result", "texture", options=["--budget", "1000"])
    assert result["printed"] == ["last 0"]
    copy, managed, texture = result["warned"]
    assert re.search("read unknown data.* 4 B after launch 500: fill needs about .* budget of 1e.03", copy)
    assert "After launch 501, 256 KiB of managed memory held unknown data" in managed
    assert re.search("after launch 502: fetch could not be computed", texture)
    assert all(warning.removeprefix("warpwise: ") in result["assumptions"] for warning in result["warned"])


def test_threads_and_forked_processes_share_one_answer(warpwise, program):
    assert calls(answer(warpwise, program, "forks", "threads")) == {"fill": 103}


def test_only_the_profiled_range_is_reported(warpwise, program):
    assert calls(answer(warpwise, program, "profiled")) == {"scale": 1}


@pytest.mark.parametrize(("ending", "status"), [("crash", 128 + signal.SIGSEGV), ("fail", 7)])
def test_a_program_that_ends_badly_keeps_its_launches_and_its_status(warpwise, program, ending, status):
    result = answer(warpwise, program, "one_launch", ending, status=status)
    assert (calls(result), result["program_status"]) == ({"fill": 1}, status)


def test_an_interrupted_program_is_answered_so_far(warpwise, program):
    command = [warpwise.path, *RUN, "--", program, "one_launch", "hang"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "waiting\n"
        process.terminate()
        assert re.search(r"\bfill\b", process.stdout.read())
    assert process.returncode == 128 + signal.SIGTERM


def test_a_program_without_launches_says_so(warpwise):
    assert re.search("(?s)^--gpu\n.*no kernel", warpwise.text(*RUN, "--", "echo", "--gpu"))
    assert "cannot start no-such-program" in warpwise.error(*RUN, "--", "no-such-program")


def test_failed_launches_and_uncovered_calls_are_named(warpwise, program):
    result = answer(warpwise, program, "bad_launches", "uncovered", status=None)
    assert result["printed"][0] == "cudaErrorNotSupported"
    assert "2048" in causes(result)["fill"]
    assert "65536 B of dynamic shared memory" in causes(result)["scale"]
    assert "does not cover" in causes(result)["cudaIpcGetMemHandle"]


def test_code_that_the_gpu_cannot_run_is_refused_as_the_gpu_would(warpwise, program):
    done = warpwise("run", "--gpu", "a100-sxm-80", "--", program, "one_launch", status=1)
    assert "build it with -arch=sm_80" in done.stderr


def test_a_static_runtime_is_told_its_flag(warpwise, program):
    nvcc(program.with_name("scenarios.o"), "-o", program.with_name("static"))
    assert (
        "nvcc -cudart shared"
        in warpwise(*RUN, "--", program.with_name("static"), "one_launch", status=2).stderr
    )


def test_thrust_gets_its_counts(warpwise, tmp_path):
    nvcc("-cudart=shared", PROGRAMS / "thrust.cu", "-o", tmp_path / "thrust")
    result = answer(warpwise, tmp_path / "thrust")
    assert result["printed"] == [f"10000 numbers add up to {sum(range(0, 30000, 3))}"]
    assert result["launches"] >= 6
    assert result["unpredicted"] == []


def test_triton_loads_and_launches_through_the_driver(warpwise, tmp_path, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    result = answer(warpwise, sys.executable, PROGRAMS / "triton_add.py")
    assert [float(word) for word in result["printed"][0].strip("[]").split()] == [1, 9999]
    assert calls(result) == {"add": 2}


LIBRARY_CALLS = """
import ctypes as c
cuda, handle, matrix, host = c.CDLL(None), c.c_void_p(), c.c_void_p(), (c.c_float * 16)(*range(16))
runtime, version, properties = c.CDLL("libcudart.so.12"), c.c_int(), (c.c_int * 258)()
assert runtime.cudaRuntimeGetVersion(c.byref(version)) == 0
assert runtime.cudaGetDeviceProperties_v2(properties, 0) == 0
print(version.value // 1000, properties[388 // 4])
assert runtime.cudaMalloc(c.byref(matrix), 64) == cuda.cublasCreate_v2(c.byref(handle)) == 0
assert cuda.cublasSetVector(16, 4, host, 1, matrix, 1) == cuda.cublasGetVector(8, 4, matrix, 2, host, 1) == 0
print(host[3])
assert cuda.cusolverDnSgetrf_bufferSize(handle, 4, 4, matrix, 4, c.byref(version)) == version.value == 0
assert cuda.cublasSdgmm(handle, 0, 4, 4, matrix, 4, matrix, 1, matrix, 4) == 0
assert cuda.cublasGetVector(16, 4, matrix, 1, host, 1) == 0
"""


def test_the_runtime_of_cuda_12_and_a_vendors_library(warpwise):
    result = answer(warpwise, sys.executable, "-c", LIBRARY_CALLS)
    assert result["printed"] == ["12 132", "6.0"]  # 388 is the offset of multiProcessorCount in CUDA 12
    assert list(causes(result)) == ["cublasSdgmm"]
    assert re.search("read unknown data.*cublasSdgmm is not computed", result["warned"][0])


def test_a_failed_assert_gives_the_program_its_error(warpwise, program):
    result = answer(warpwise, program, "failed_assert")
    assert result["printed"] == ["cudaSuccess", "cudaErrorAssert"]
    assert ["look_up has a fault" in line for line in result["warned"]] == [True]


def test_the_timeline_and_the_page(warpwise, program, tmp_path):
    trace, page = tmp_path / "trace.json", tmp_path / "page.html"
    result = answer(warpwise, program, "timer", options=["--trace", trace, "--report", page])
    slices = [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("cat") == "kernel"]
    assert sum(event["dur"] for event in slices) == pytest.approx(result["kernel_time_us"], abs=0.05)
    assert "<code>spin</code>" in page.read_text()
    assert str(program) in warpwise.error(*RUN, "--trace", program, "--", program)


def test_a_pool_of_tensors_in_virtual_memory(warpwise, root, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('the program has its own sitecustomize')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = warpwise(
        *RUN,
        "--json",
        "--budget=1000000",
        "--",
        sys.executable,
        PROGRAMS / "pool.py",
        root / "examples/saxpy.ptx",
        env=environment,
    )
    assert {"the program has its own sitecustomize", "1 device, 2 MiB used: [7.0, 0.0]"} <= set(
        done.stderr.splitlines()
    )
    assert "the budget is enough for one: [7.0, 16.0]" in done.stderr.splitlines()
    assert calls(json.loads(done.stdout))["saxpy"] == 3
