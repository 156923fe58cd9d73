"""The model's error on the measured launches must not grow. Lower a ceiling when the model improves."""

import pytest
from harness.cases import input_names, select_cases

# A new batch stays out until its predictions have been scored.
FRESH = [f"fresh{number}" for number in range(1, 10)]
BATCHES = ["base", "wide", "spaces", *FRESH]

# The launches, and the mean and 90th percentile of their time error on each GPU. Compiling takes most of the
# time, so of `wide` it takes every third launch of each kernel.
CEILINGS = {"base": ("*", 0.048, 0.11), "wide": ("*0,*3,*6", 0.064, 0.15)}


def input_size(case):
    return sum(int(name.split("-")[1]) for name in input_names(case))


def one_launch_each(batch, every=1):
    """Of every so many kernels: the first of one, the second of the next. Large inputs are slow to make."""
    cases = select_cases(batch)
    for turn, kernel in enumerate(sorted({case["kernel"] for case in cases})[::every]):
        own = [case for case in cases if case["kernel"] == kernel]
        quick = [case for case in own if input_size(case) <= 4 << 20] or [min(own, key=input_size)]
        yield quick[turn % len(quick)]


def errors_of(warpwise, cases, level):
    only = ",".join(case["id"] for case in cases)
    overall = warpwise.json("validate", "--only", only, "--level", level, timeout=900)["overall"]
    assert [(gpu["gpu"], gpu["refused"]) for gpu in overall] == [("h100-sxm", 0), ("h200", 0)]
    return overall


def check_ceilings(overall, ceilings):
    """By GPU: how many launches were measured, and their mean and 90th percentile."""
    for gpu in overall:
        launches, mean, percentile_90 = ceilings[gpu["gpu"]]
        assert gpu["time_error"]["launches"] == launches
        assert gpu["time_error"]["mean"] <= mean
        assert gpu["time_error"]["percentile_90"] <= percentile_90
        assert gpu["range_coverage"] >= 0.8


@pytest.mark.needs("ptxas", "nvdisasm")
@pytest.mark.parametrize("batch", CEILINGS)
def test_error_from_machine_code(warpwise, batch):
    only, mean, percentile_90 = CEILINGS[batch]
    for gpu in warpwise.json("validate", "--batch", batch, "--only", only, timeout=900)["overall"]:
        assert gpu["refused"] == 0
        assert gpu["sass_share"] == 1
        assert gpu["time_error"]["mean"] <= mean
        assert gpu["time_error"]["percentile_90"] <= percentile_90
        assert gpu["range_coverage"] >= 0.8


@pytest.mark.needs("ptxas", "nvdisasm")
def test_error_of_the_other_batches_from_machine_code(warpwise):
    """nvdisasm takes 0.6 s a build, so this takes one of every fourth kernel, and up to three launches."""
    chosen = [*one_launch_each("spaces"), *(case for batch in FRESH for case in one_launch_each(batch, 4))]
    everything, cases = select_cases(*BATCHES), []
    for first in chosen:
        same = [
            case
            for case in everything
            if case["ptx"] == first["ptx"] and input_size(case) <= input_size(first)
        ]
        cases += same[:3]
    check_ceilings(
        errors_of(warpwise, cases, "sass"), {"h100-sxm": (122, 0.060, 0.12), "h200": (106, 0.055, 0.12)}
    )


def test_error_of_every_kernel_from_ptx(warpwise):
    cases = [case for batch in BATCHES for case in one_launch_each(batch)]
    check_ceilings(
        errors_of(warpwise, cases, "ptx"), {"h100-sxm": (243, 0.092, 0.21), "h200": (237, 0.10, 0.225)}
    )


def test_error_from_ptx(warpwise):
    (gpu,) = warpwise.json("validate", "--batch", "base", "--level", "ptx", "--gpu", "h100-sxm")["overall"]
    assert (gpu["launches"], gpu["refused"]) == (132, 0)
    assert gpu["time_error"]["mean"] <= 0.062
    assert gpu["sector_error"]["within_2_percent"] >= 0.95
