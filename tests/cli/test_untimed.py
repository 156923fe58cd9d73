"""What the model lacks is not timed, a range is as wide as its guesses, and no time beats a peak."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

DATA = Path(__file__).parent.parent / "data/timed"
# Taken on an H200 by measure.py. The largest builds take too long to compile for every run of the tests.
MEASURED = [
    launch
    for launch in json.loads((DATA / "launches.json").read_text())["launches"]
    if launch.get("defines") not in ("KIB=144", "KIB=400", "UNROLL=256")
]
UNTIMED = (DATA / "untimed.cu", "--gpu", "h200", "--block", 256)
SPINS = (*UNTIMED, "--kernel", "spins", "--grid", 1, "--args", "ptr,1000000")
needs_toolkit = pytest.mark.needs("nvcc", "ptxas", "nvdisasm")


def words(launch):
    defines = ["-D", launch["defines"]] if "defines" in launch else []
    shape = [word for key in ("kernel", "grid", "block", "args") for word in (f"--{key}", launch[key])]
    return [DATA / launch["file"], "--gpu", "h200", *shape, *defines]


def measured(*files):
    launches = [launch for launch in MEASURED if launch["file"] in files]
    names = [
        "-".join(str(launch.get(key, "")) for key in ("kernel", "defines", "grid", "block"))
        for launch in launches
    ]
    return pytest.mark.parametrize("launch", launches, ids=names)


def ptx_file(folder, body, target="sm_90", head=""):
    path = folder / "k.ptx"
    path.write_text(
        f".version 8.7\n.target {target}\n.address_size 64\n{head}\n"
        f".visible .entry k() {{\n.reg .b32 %r<4>; .reg .b64 %d<4>; .reg .pred %p;\n{body}\nret;\n}}\n"
    )
    return (path, "--grid", 132, "--block", 128, "--level", "ptx", "--regs", 32)


@needs_toolkit
@measured("sleeps.cu", "fetches.cu")
def test_sleeps_and_a_little_untimed_work_are_timed(warpwise, launch):
    assert warpwise.json("predict", *words(launch))["time_us"] == pytest.approx(launch["time_us"], rel=0.2)


@needs_toolkit
@pytest.mark.parametrize("command", [["predict", "--level", "ptx"], ["simulate"]])
def test_sleeps_from_ptx_and_in_the_engine(warpwise, command):
    for launch in MEASURED[:3]:
        assert warpwise.json(*command, *words(launch))["time_us"] == pytest.approx(launch["time_us"], rel=0.2)


@needs_toolkit
@measured("long_body.cu", "long_code.cu")
def test_code_larger_than_the_instruction_caches_is_timed(warpwise, launch):
    # With more than one warp to a scheduler, it is chance how far they drift apart.
    tolerance = 0.15 if (launch["grid"], launch["block"]) == (132, 128) else 0.2
    time_us = warpwise.json("predict", *words(launch))["time_us"]
    assert time_us == pytest.approx(launch["time_us"], rel=tolerance)


@needs_toolkit
@measured("textures.cu")
@pytest.mark.parametrize("command", ["predict", "predict --level ptx", "simulate"])
def test_texture_filters_are_timed(warpwise, launch, command):
    result = warpwise.json(*command.split(), *words(launch))
    assert result["time_us"] == pytest.approx(launch["time_us"], rel=0.15)
    assert any("textures and surfaces at line" in each for each in result["assumptions"])


@needs_toolkit
@pytest.mark.parametrize("level", ["sass", "ptx"])
@pytest.mark.parametrize(
    ("kernel", "arguments", "cause"),
    [
        ("spins", "ptr,1000000", "waits for the clock"),
        ("waits", "ptr,1000000", "waits for the clock"),
        ("dozes", "ptr", "sleeps whose length is unknown"),
        ("chatters", "3", "printf"),
        ("allocates", "ptr", "malloc"),
        ("calls", "ptr", "not at hand"),
        ("counts_aloud", "ptr", "printf"),
        ("chatters", "0", None),
        ("stopwatch", "ptr,1000", None),
    ],
)
def test_only_work_that_happens_withholds(warpwise, kernel, arguments, cause, level):
    launch = (*UNTIMED, "--kernel", kernel, "--grid", 1, "--args", arguments, "--level", level)
    result = warpwise.json("predict", *launch, status=1 if cause else 0)
    assert cause in result["withheld"] if cause else result["time_us"] > 0


@needs_toolkit
@pytest.mark.parametrize("level", ["ptx", "sass"])
def test_unknown_data_is_taken_not_to_lead_to_printf(warpwise, tmp_path, level):
    launch = ("predict", *UNTIMED, "--kernel", "complains", "--grid", 1, "--level", level)
    assert any(
        "whether printf is called" in text for text in warpwise.json(*launch, "--args=ptr,ptr")["assumptions"]
    )
    np.save(tmp_path / "x.npy", np.ones(256, "f4"))
    assert "printf" in warpwise.json(*launch, f"--args=@{tmp_path}/x.npy,ptr", status=1)["withheld"]


def test_products_of_unknown_shape_and_debug_builds_are_withheld(warpwise, tmp_path):
    product = "mov.u32 %r1, %clock; tcgen05.mma.cta_group::1.kind::f16 [%r0], %d0, %d1, %r1, %p;"
    result = warpwise.json("predict", *ptx_file(tmp_path, product, "sm_100a"), "--gpu", "b200", status=1)
    assert "tcgen05" in result["withheld"]
    result = warpwise.json("predict", *ptx_file(tmp_path, "", "sm_90, debug"), "--gpu", "h200", status=1)
    assert "debug build" in result["withheld"]


@needs_toolkit
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("predict", 1),
        ("simulate", 1),
        ("advise", 1),
        ("compare", 1),
        ("tune -D UNUSED=1..2", 2),
        ("report -o page.html", 1),
        ("roofline", 2),
        ("ilp", 2),
        ("transfer --to-device 1M", 2),
    ],
)
def test_no_command_gives_a_withheld_time(warpwise, tmp_path, command, status):
    done = warpwise(*command.split(), *SPINS, status=status, cwd=tmp_path)
    said = " ".join(
        (done.stdout + done.stderr + "".join(page.read_text() for page in tmp_path.iterdir())).split()
    )
    assert "waits for the clock" in said
    assert " us " not in said


@needs_toolkit
@pytest.mark.parametrize(
    ("kernel", "kind", "values"),
    [("rows", "i", (0, 500)), ("outliers", "f", (0, 9)), ("escapes", "f", (9, 0))],
)
def test_a_range_holds_what_the_guessed_data_could_be(warpwise, tmp_path, kernel, kind, values):
    launch = (*UNTIMED, "--kernel", kernel, "--grid", 528)
    low, high = warpwise.json("predict", *launch, "--args", "ptr,ptr")["time_range_us"]
    times = []
    for value in values:
        header = f"{{'descr':'<{kind}4','fortran_order':False,'shape':({528 * 256},)}}".ljust(117) + "\n"
        array = tmp_path / "data.npy"
        array.write_bytes(b"\x93NUMPY\1\0\x76\0" + header.encode() + struct.pack(kind, value) * 528 * 256)
        times.append(warpwise.json("predict", *launch, "--args", f"@{array},ptr")["time_us"])
    assert times[1] > 10 * times[0]
    assert low <= times[0] < times[1] <= high


def saxpy(blocks):
    launch = f"examples/saxpy.ptx --gpu h100-sxm --grid {blocks} --block 1024 --level ptx --regs 16"
    return ("predict", *launch.split(), "--args", f"{1024 * blocks},2.0,ptr,ptr")


def test_the_cold_time_is_given_where_it_is_out_of_range(warpwise):
    fits, streams = saxpy(2048), saxpy(2**20)
    assert warpwise.json(*fits)["cold_time_us"] == warpwise.json(*fits, "--cache", "cold")["time_us"]
    assert "with it cold" in warpwise.text(*fits)
    assert warpwise.json(*streams)["cold_time_us"] is None
    assert "with L2 warm\n" in warpwise.text(*streams)


def test_rates_stand_beside_their_peaks(warpwise):
    result, elements = warpwise.json(*saxpy(2**20)), 2**30
    dram, fp32 = result["bandwidth_gbs"]["dram"], result["arithmetic_gflops"]["fp32"]
    assert dram["achieved"] == pytest.approx(12 * elements / result["time_us"] / 1000, rel=0.02)
    assert fp32["achieved"] == pytest.approx(2 * elements / result["time_us"] / 1000, rel=1e-4)
    assert (dram["peak"], fp32["peak"]) == pytest.approx((3352, 66908), rel=0.01)
    assert "of 3.35 TB/s" in warpwise.text(*saxpy(2**20))


def test_no_time_beats_a_peak_though_the_timing_constants_would(warpwise, tmp_path):
    operands = "{%r0,%r1}, {%r2,%r2,%r2,%r2}, {%r3,%r3}, {%r0,%r1}"
    product = f"mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {operands};"
    launch = ("predict", *ptx_file(tmp_path, 200 * product), "--gpu", "h200")
    result = warpwise.json(*launch, "--set", "tensor.fp16=16", "--set", "tensor.mma_fma_per_cycle.fp16=1363")
    rate = result["arithmetic_gflops"]["tensor-fp16"]
    assert result["bottleneck"] == "tensor"
    assert 0.9 * rate["peak"] < rate["achieved"] <= rate["peak"]


@pytest.mark.parametrize("gpu", ["t4", "a100-sxm-80", "h200"])
def test_no_sketch_beats_a_peak(warpwise, root, gpu):
    for sketch in sorted((root / "examples/sketches").glob("*.toml")):
        result = warpwise.json("predict", sketch, "--gpu", gpu)
        for rate in (result["bandwidth_gbs"]["dram"], *result["arithmetic_gflops"].values()):
            assert rate["achieved"] <= rate["peak"], sketch.name
