"""The copies and signals of Hopper's libraries, in the kernels of tests/data/recording/clusters.cu."""

import re
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parent.parent / "data/recording"
pytestmark = pytest.mark.needs("nvdisasm")
MIB = 1 << 20


@pytest.fixture(scope="module")
def launches(warpwise):
    return {
        each["kernel"]: each for each in warpwise.json("validate", DATA / "clusters", "--engine")["launches"]
    }


def one_launch(warpwise, kernel):
    return warpwise.json("predict", DATA / "clusters", "--gpu=h200", "--kernel", kernel)["launch"]


@pytest.mark.parametrize(
    ("kernel", "tolerance"),
    [
        ("multicast<1u>", 0.15),
        ("multicast<2u>", 0.25),
        ("multicast<4u>", 0.2),
        ("count_down", 0.25),
        ("swap_tiles", 0.15),
        ("patches", 0.15),
        ("made_map", 0.1),
        ("drawn_tiles", 0.1),
    ],
)
def test_model_and_engine_against_an_h200(launches, kernel, tolerance):
    launch = launches[kernel]
    assert abs(launch["time_error"]) < tolerance and abs(launch["engine"]["time_error"]) < tolerance
    assert not [
        text for text in launch["assumptions"] if re.search("unknown data|not given|leaves out", text)
    ]


def test_a_multicast_reads_l2_once_for_its_cluster(launches):
    for times in (
        [each["time_us"] for each in launches.values()],
        [e["engine"]["time_us"] for e in launches.values()],
    ):
        alone, in_pairs, in_fours = times[:3]
        assert alone > 1.5 * in_pairs and in_fours > 0.8 * in_pairs  # in fours, the SM's own link is full


def test_im2col_skips_the_padding(warpwise):
    """Of the 3 x 3 taps of 56 x 56 pixels, (3 * 56 - 2)^2 fall inside the image."""
    counters = one_launch(warpwise, "patches")["counters"]
    assert 0.5 < 32 * counters["l2_read_sectors"] / (32 * (3 * 56 - 2) ** 2 * 128) <= 1.02


def test_each_tile_is_drawn_once(warpwise):
    sectors = one_launch(warpwise, "drawn_tiles")["counters"]["l2_read_sectors"]
    assert 32 * sectors == pytest.approx(264 * MIB, rel=0.02)


@pytest.mark.needs("nvcc")
@pytest.mark.parametrize(
    ("kernel", "launch"),
    [
        ("made_map", "--grid=1056 --block=32 --args=ptr,ptr,135168"),
        ("multicast<4u>", "--grid=120 --block=64 --args=ptr,256"),
        ("count_down", "--grid=2 --block=1 --args=400"),
        ("swap_tiles", "--grid=120 --block=1 --args=100"),
    ],
)
def test_ptx_means_the_same(warpwise, launches, kernel, launch):
    options = ("--gpu=h200", "--level=ptx", "--dyn-smem=128K", "--kernel", kernel, *launch.split())
    result = warpwise.json("predict", DATA / "clusters.cu", *options)
    assert result["time_us"] == pytest.approx(launches[kernel]["time_us"], rel=0.25)
    assert not [text for text in result["assumptions"] if re.search("unknown data|not given", text)]


@pytest.mark.needs("nvcc")
@pytest.mark.parametrize(
    ("command", "level"), [("predict", "ptx"), ("predict", "sass"), ("simulate", "sass")]
)
def test_a_multicast_to_no_block_does_nothing(warpwise, command, level):
    source = DATA.parent / "sources/uneven_multicast.cu"
    launch = (command, source, "--gpu=h200", f"--level={level}", "--grid=3", "--block=1", "--dyn-smem=8320")
    assert warpwise.json(*launch, "--args=ptr,0")["counters"]["l2_read_sectors"] == 2 * 4096 / 32
    assert "byte 8320" in warpwise.text(*launch, "--args=ptr,7", status=1)
