"""The commands on a recording of tests/data/recording/steps.cu, and `record` itself with no GPU."""

import ctypes
import ctypes.util
import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parent.parent / "data/recording"
STEPS = DATA / "steps"
GPU = ("--gpu", "h200")
pytestmark = pytest.mark.needs("nvdisasm")
zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))


def unpacked(path):
    packed, buffer = path.read_bytes(), ctypes.create_string_buffer(1 << 23)
    size = zstd.ZSTD_decompress(buffer, ctypes.c_size_t(len(buffer)), packed, ctypes.c_size_t(len(packed)))
    assert size >= 0
    return buffer.raw[:size]


def read_log(folder):
    return [json.loads(line) for line in unpacked(folder / "events.jsonl.zst").splitlines()]


def change_header(folder, **fields):
    header = {**json.loads((folder / "recording.json").read_text()), **fields}
    (folder / "recording.json").write_text(json.dumps({k: v for k, v in header.items() if v is not None}))


def write_log(folder, entries):
    text = "".join(json.dumps(entry) + "\n" for entry in entries).encode()
    buffer = ctypes.create_string_buffer(len(text) + 1024)
    size = zstd.ZSTD_compress(buffer, ctypes.c_size_t(len(buffer)), text, ctypes.c_size_t(len(text)), 1)
    (folder / "events.jsonl.zst").write_bytes(buffer.raw[:size])
    change_header(folder, log_bytes=size)


def definition_of(kernel):
    return next(entry for entry in read_log(STEPS) if kernel in entry.get("symbol", ""))


def launch(definition):
    return {"is": "launch", "definition": definition, "stream": 0}


def scale(source, destination, blocks=16384):
    buffers = [[0x7F0000000000 + (number << 32), 1 << 30] for number in (source, destination)]
    parameters = struct.pack("QQf", buffers[0][0], buffers[1][0], 1).hex()
    changes = {"parameters": parameters, "allocations": sorted(buffers), "grid": [blocks, 1, 1]}
    return definition_of("scale") | changes


def by_name(result):
    return {kernel["name"]: kernel for kernel in result["kernels"]}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STEPS, tmp_path / "copy")


@pytest.fixture(scope="module")
def whole(warpwise):
    return warpwise.json("predict", STEPS, *GPU)


def test_the_table_has_the_launches_of_the_profilers_range(whole):
    calls = {name: kernel["calls"] for name, kernel in by_name(whole).items()}
    assert calls == {"scale": 9, "gather": 3, "iterate": 1, "together": 1}
    assert (whole["launches"], whole["program_status"], whole["profiler_range"]) == (15, 0, True)
    times = [kernel["time_us"] for kernel in whole["kernels"]]
    assert times == sorted(times, reverse=True)
    assert whole["kernel_time_us"] == pytest.approx(sum(times))
    assert whole["time_range_us"][0] < whole["kernel_time_us"] < whole["time_range_us"][1]
    assert {kernel["basis"] for kernel in whole["kernels"]} == {"code"}
    assert {(each["kind"], each["bytes"]) for each in whole["copies"]} == {
        ("to_device", 8 << 20),
        ("to_host", 4),
    }


def test_the_times_are_near_the_measured_ones(whole):
    assert whole["kernel_time_us"] == pytest.approx(whole["measured_us"], rel=0.15)
    # With `rounds` unknown, its loop would run 32 times and not 4,000.
    iterate = by_name(whole)["iterate"]
    assert iterate["time_us"] == pytest.approx(iterate["measured_us"], rel=0.15)


def test_a_launch_without_a_time_is_named(warpwise, whole):
    (unpredicted,) = whole["unpredicted"]
    assert (unpredicted["name"], unpredicted["calls"]) == ("allocate", 1)
    assert "malloc" in unpredicted["cause"]
    assert "Unpredicted  1 call, left out of the time" in warpwise.text("predict", STEPS, *GPU)


def test_it_says_which_data_it_holds(whole):
    assert [(data["kernel"], data["what"], data["bytes"]) for data in whole["held_data"]] == [
        ("gather", "the buffer at byte 0 of the parameters", 4 << 20),
        ("iterate", "the variable rounds", 4),
    ]


def test_a_kernel_by_name_or_number(warpwise, whole):
    gather = warpwise.json("predict", STEPS, *GPU, "--kernel", "gather")
    assert gather["kernels"] == [by_name(whole)["gather"]]
    assert (gather["launches"], gather["launch"]["grid"]) == (3, [4096, 1, 1])
    assert not any("Addresses" in text for text in gather["launch"]["assumptions"])
    first = warpwise.json("predict", STEPS, *GPU, "--kernel", 1, "--grid", 64)
    assert (first["launch"]["kernel"], first["launch"]["grid"]) == (whole["kernels"][0]["name"], [64, 1, 1])
    assert "did you mean 'gather'" in warpwise.error("predict", STEPS, *GPU, "--kernel", "gathr")
    assert "needs one launch" in warpwise.error("predict", STEPS, *GPU, "--block", 64)
    assert "own code and arguments" in warpwise.error("simulate", STEPS, *GPU, "--args", "1")


def test_launches_follow_each_other_through_l2(warpwise, copy):
    def time_us(*definitions):
        last = [{"is": "profiler", "on": True, "stream": 0}, launch(len(definitions) - 1)]
        write_log(copy, [*definitions, *map(launch, range(len(definitions) - 1)), *last])
        return warpwise.json("predict", copy, *GPU)["kernel_time_us"]

    def small(source, destination):
        return scale(source, destination, blocks=1024)

    produced, elsewhere = time_us(small(0, 1), small(1, 2)), time_us(small(0, 3), small(1, 2))
    assert produced < 0.95 * elsewhere
    # A large launch in between pushes the input out, and leaves dirty lines to be written back.
    assert elsewhere < time_us(small(0, 1), scale(4, 5, blocks=1 << 18), small(1, 2)) < 1.2 * elsewhere


def test_another_gpu_needs_code_for_it(warpwise):
    h200, a100, t4 = warpwise.json("compare", STEPS, "--gpu", "h200,a100-sxm-40,t4", "--kernel", "scale")[
        "gpus"
    ]
    assert (h200["speedup"], t4["time_us"]) == (1, None)
    assert 0.2 < a100["speedup"] < 0.9
    assert "no code" in t4["obstacle"] and "sm_75" in t4["obstacle"]
    result = warpwise.json("predict", STEPS, "--gpu", "t4", status=1)
    assert (result["kernels"], sum(each["calls"] for each in result["unpredicted"])) == ([], 15)


def test_the_timeline_has_the_predicted_and_the_measured(warpwise, whole, tmp_path):
    warpwise("predict", STEPS, *GPU, "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    for process, total in (1, "kernel_time_us"), (2, "measured_us"):
        slices = [event for event in events if event["pid"] == process and event.get("cat") == "kernel"]
        assert len(slices) == 14
        assert sum(event["dur"] for event in slices) == pytest.approx(whole[total], abs=0.05)


def test_validate_simulate_and_report(warpwise, whole, copy, tmp_path):
    (overall,) = warpwise.json("validate", STEPS)["overall"]
    assert (overall["gpu"], overall["launches"], overall["refused"]) == ("h200", 5, 1)
    assert "were measured on h200" in warpwise.error("validate", STEPS, "--gpu", "t4")
    assert warpwise.json("simulate", STEPS, *GPU, "--kernel", "together")["kernel"] == "together"
    write_log(copy, [scale(0, 1, blocks=64), launch(0)])
    change_header(copy, program="<b>old")
    warpwise("report", copy, *GPU, "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;old on H200" in page and "<code>scale</code>" in page


def test_many_short_launches_get_the_advice_of_a_graph(warpwise, copy):
    for in_graph, kinds in (False, ["launch_overhead"]), (True, []):
        write_log(copy, [scale(0, 1, blocks=1), *[launch(0) | {"in_graph": in_graph}] * 100])
        assert [advice["kind"] for advice in warpwise.json("advise", copy, *GPU)["advice"]] == kinds


@pytest.mark.parametrize(
    ("buffers", "words"),
    [
        ([(0, 1), (1, 2)], "No later launch or copy reads it"),
        ([(0, 1), (1, 2), (3, 4), (1, 5)], "it is still written"),
        ([(0, 1), (2, 3)], None),
        ([(0, 1), (0, 2)], None),
    ],
)
def test_launches_are_fused_over_the_buffer_between_them(warpwise, copy, buffers, words):
    definitions = [scale(*pair, blocks=1 << 18) for pair in buffers]
    write_log(copy, definitions + [launch(number) for number in range(len(buffers))])
    result = warpwise.json("advise", copy, *GPU)
    fusions = [advice for advice in result["advice"] if advice["kind"] == "fusion"]
    assert [words in advice["evidence"] for advice in fusions] == [True] * (words is not None)
    saved = [advice["saved_us"] for advice in result["advice"]]
    assert saved == sorted(saved, reverse=True)
    assert all(0 < advice["saved_us"] < 1.15 * result["kernel_time_us"] / len(buffers) for advice in fusions)


def test_the_gate_takes_a_whole_program(warpwise, copy, tmp_path):
    def errors(*options):
        result = warpwise.json("check", copy, *options, status=None, cwd=tmp_path)
        return [finding["message"] for finding in result["findings"] if finding["severity"] == "error"]

    assert ["malloc" in message for message in errors()] == [True]
    write_log(copy, [scale(0, 1), launch(0)])
    assert errors("--write-baseline", "baseline.json") == errors("--baseline", "baseline.json") == []
    write_log(copy, [scale(0, 1), definition_of("iterate"), launch(0), launch(1)])
    assert ["predicted time rose" in message for message in errors("--baseline", "baseline.json")] == [True]
    (tmp_path / "warpwise.toml").write_text('[[rule]]\nkernel = "scale"\nmax_regs = 4\n')
    assert ["registers" in message for message in errors()] == [True]
    change_header(copy, program_status=139)
    assert any("launches may be missing" in message for message in errors())


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0x10
    path.write_bytes(data)


@pytest.mark.parametrize("name", ["events.jsonl.zst", "code/*", "data/*"])
@pytest.mark.parametrize("harm", [Path.unlink, flip_a_byte, lambda path: os.truncate(path, 9)])
def test_a_damaged_file_is_named(warpwise, copy, name, harm):
    path = min(copy.glob(name))
    harm(path)
    assert f"{path}: the recording is damaged" in warpwise.error("predict", copy, *GPU)


@pytest.mark.parametrize(
    "entry",
    [
        launch(5),
        {"is": "launch"},
        {"is": "dance", "stream": 0},
        [],
        {"code": "../../secret"},
        {"grid": [-1, 1, 1]},
    ],
)
def test_a_damaged_line_is_named(warpwise, copy, entry):
    write_log(copy, [scale(0, 1), entry if "is" in entry or not entry else scale(0, 1) | entry])
    assert "events.jsonl.zst:2: the recording is damaged" in warpwise.error("predict", copy, *GPU)


def test_a_newer_recording_is_refused(warpwise, copy):
    change_header(copy, version=2)
    assert "version 2, which needs a newer warpwise" in warpwise.error("predict", copy, *GPU)


def test_one_that_was_cut_off_gives_what_it_has(warpwise, copy):
    write_log(copy, [scale(0, 1), launch(0)])
    log = copy / "events.jsonl.zst"
    log.write_bytes(log.read_bytes() + log.read_bytes()[:30])
    change_header(copy, program_status=None, log_bytes=None)
    result = warpwise.json("predict", copy, *GPU)
    assert (result["launches"], result["program_status"]) == (1, None)
    assert "cut off" in result["assumptions"][0]


@pytest.fixture
def pretend(tmp_path):
    cubin = tmp_path / "steps.cubin"
    cubin.write_bytes(unpacked(STEPS / f"code/{definition_of('gather')['code']}.zst"))
    return "record", "-o", tmp_path / "out", "--json", "--", sys.executable, DATA / "pretend.py", cubin


def test_record_keeps_the_indices_and_no_payload(warpwise, pretend, tmp_path):
    done = warpwise(*pretend, "exit", 300)
    result = json.loads(done.stdout)
    assert (result["launches"], result["measured_us"], result["measured_on"]) == (300, 600, "NVIDIA H200")
    assert int(done.stderr.split()[1]) < 100  # snapshots
    (held,) = (tmp_path / "out/data").iterdir()
    assert unpacked(held) == struct.pack("4i", 0, 1, 2, 3) * 4096
    predicted = warpwise.json("predict", tmp_path / "out", *GPU)
    assert by_name(predicted)["gather"]["calls"] == 300
    assert not any("Addresses" in text for text in predicted["assumptions"])


@pytest.mark.parametrize(("ending", "status", "measured"), [("crash", 134, 1), ("fork", 0, 2)])
def test_record_outlives_the_program(warpwise, pretend, ending, status, measured):
    result = json.loads(warpwise.text(*pretend, ending, status=status))
    assert (result["launches"], result["measured_launches"], result["program_status"]) == (
        2,
        measured,
        status,
    )


def test_launches_that_were_not_yet_sent_outlast_a_crash(warpwise, pretend):
    result = json.loads(warpwise.text(*pretend, "crash_while_sending", status=134))
    assert (result["launches"], result["measured_launches"]) == (3, 3)


def test_a_launch_has_the_image_that_its_handle_names_at_the_time(warpwise, pretend, tmp_path):
    warpwise(*pretend, "image")
    _, array, gone, linear = (entry for entry in read_log(tmp_path / "out") if entry["is"] == "definition")
    sampling = {"filtered": True, "normalised": True, "wraps": True}
    tiles = {"handle": 5, "address": 0, "size": [640, 480, 1], "texel_bytes": 4, "pitch_bytes": 0}
    assert (array["images"], "images" in gone) == ([tiles | sampling], False)
    ((image,), (base, size)) = linear["images"], linear["allocations"][1]
    assert (image["address"] - base, size, image["size"], image["texel_bytes"]) == (
        256,
        8192,
        [256, 1, 1],
        16,
    )
    assert warpwise.json("predict", tmp_path / "out", *GPU)["launches"] == 4


@pytest.mark.needs("nvcc")
def test_the_programs_own_kernel_is_disassembled_while_it_starts(warpwise, tmp_path, monkeypatch):
    (tmp_path / "idle.cu").write_text("__global__ void count(int* x) { ++x[threadIdx.x]; }\nint main() {}\n")
    subprocess.run(["nvcc", "-arch=sm_90", "idle.cu", "-o", "idle"], cwd=tmp_path, check=True)
    tool, calls = tmp_path / "nvdisasm", tmp_path / "calls"
    tool.write_text(f'#!/bin/sh\necho "$1" >> "{calls}"\nexec "{shutil.which("nvdisasm")}" "$@"\n')
    tool.chmod(0o755)
    monkeypatch.setenv("WARPWISE_NVDISASM", str(tool))
    warpwise("record", "-o", tmp_path / "out", "--", tmp_path / "idle")
    assert calls.read_text().split().count("-c") == 1
    warpwise("predict", tmp_path / "idle", *GPU, "--grid", "1", "--block", "32", "--args", "ptr")
    assert calls.read_text().split().count("-c") == 1


def test_a_tensor_map_is_found_among_the_parameters(warpwise, pretend, tmp_path):
    warpwise(*pretend, "tensor_map")
    ((found,),) = [entry["tensor_maps"] for entry in read_log(tmp_path / "out") if "tensor_maps" in entry]
    assert (found["descriptor"] % 4096, found["shape"], found["box"]) == (48, [64, 256], [32, 8])


def test_a_kernel_whose_launch_was_not_seen_is_named(warpwise, pretend, tmp_path):
    warpwise(*pretend, "unseen")
    result = warpwise.json("predict", tmp_path / "out", *GPU)
    assert [(each["name"], each["measured_us"]) for each in result["unpredicted"]] == [("hidden", 3)]
    assert result["launches"] == 2


def test_an_interrupt_ends_the_program_and_keeps_the_recording(warpwise, pretend):
    command = [warpwise.path, *pretend, "hang"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["program_status"], result["launches"]) == (143, 143, 1)


def test_an_interrupt_after_the_program_has_ended_keeps_its_launches(
    warpwise, pretend, tmp_path, monkeypatch
):
    tool = tmp_path / "nvdisasm"
    tool.write_text("#!/bin/sh\nexec sleep 100\n")
    tool.chmod(0o755)
    monkeypatch.setenv("WARPWISE_NVDISASM", str(tool))
    with subprocess.Popen([warpwise.path, *pretend, "exit", "3"], stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while children.read_text():
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=30) == -signal.SIGTERM
    monkeypatch.delenv("WARPWISE_NVDISASM")
    result = warpwise.json("predict", tmp_path / "out", *GPU)
    assert (result["launches"], result["program_status"]) == (3, 0)


def test_record_replaces_only_a_recording(warpwise, copy, tmp_path):
    assert "no such program" in warpwise.error("record", "-o", copy, "--", "./missing")
    assert read_log(copy) == read_log(STEPS)
    assert "neither an empty folder nor a recording" in warpwise.error("record", "-o", tmp_path, "--", "true")
    assert "launched no kernel" in warpwise.text("record", "-o", copy, "--", "sh", "-c", "exit 3", status=3)
    assert list(copy.glob("*/*")) == []
    assert warpwise.json("predict", copy, *GPU)["program_status"] == 3


def test_the_recorder_says_why_it_cannot_start(warpwise, tmp_path):
    # A library of the driver's name, without its functions.
    libc = next(
        line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "libc.so" in line
    )
    (tmp_path / "libcuda.so.1").symlink_to(libc)
    load = "import ctypes, os; ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH']).InitializeInjection()"
    command = "record", "-o", tmp_path / "out", "--", sys.executable, "-c", load
    assert "the driver lacks cu" in warpwise.error(
        *command, env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    )


@pytest.mark.needs("nvcc")
def test_weights_that_steer_stay_out_of_a_recording(warpwise, tmp_path):
    source, program = Path(__file__).parent / "programs/weights.cu", tmp_path / "weights"
    subprocess.run(["nvcc", "-arch=sm_90", "-cudart=shared", source, "-o", program], check=True)
    warpwise("run", *GPU, "-o", tmp_path / "out", "--", program)
    held = {}
    for entry in read_log(tmp_path / "out"):
        for name in [*(data["file"] for data in entry.get("data", [])), *entry.get("variables", {}).values()]:
            held[entry["symbol"]] = {
                *held.get(entry["symbol"], ()),
                *unpacked(tmp_path / f"out/data/{name}.zst"),
            }
    assert {symbol: values for symbol, values in held.items() if values} == {
        "_Z12follow_edgesPK4EdgePKiPi": set(range(7)),
        "_Z4meanPKiPKfPf": set(range(6)),
        "_Z6maskedPKbPf": {0, 1},
    }
