"""The simulate command, and the engine's column in validate."""

import json

import pytest

SAXPY = ["examples/saxpy.toml", "--gpu", "h100-sxm", "--level", "ptx", "--regs", 16]


def test_json_has_the_contract_fields_and_names_every_slot(warpwise):
    result = warpwise.json("simulate", *SAXPY)
    assert result["level"] == "ptx"
    assert result["occupancy"]["blocks_per_sm"] == 8
    assert result["counters"]["dram_read_bytes"] == pytest.approx(8 * 2**24, rel=0.05)
    assert result["time_us"] > 12 * 2**24 / 3352e3  # no faster than the datasheet's bandwidth
    assert sum(result["issue_slots"].values()) == pytest.approx(1)
    assert max(result["issue_slots"], key=result["issue_slots"].get) == "long_scoreboard"
    assert not result["sampling"]["complete"]
    assert any("--full" in text for text in result["assumptions"])


def test_text_names_the_scheduler_and_the_stalls(warpwise):
    text = warpwise.text("simulate", *SAXPY, "--scheduler", "LRR")
    assert "lrr scheduler" in text
    assert "long_scoreboard" in text
    assert "saxpy.cu:" in text


def test_full_runs_every_block(warpwise):
    result = warpwise.json("simulate", *SAXPY, "--grid", 2000, "--full")
    assert result["sampling"]["complete"]
    assert result["sampling"]["stepped_instructions"] == pytest.approx(
        result["counters"]["warp_instructions"]
    )


def test_trace_has_spans_that_do_not_overlap(warpwise, tmp_path):
    warpwise("simulate", *SAXPY, "--grid", 300, "--trace", tmp_path / "trace.json")
    spans = [e for e in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if e["ph"] == "X"]
    assert {"issuing", "long_scoreboard"} <= {span["name"] for span in spans}
    ends = {}
    for span in spans:
        assert span["ts"] >= ends.get((span["pid"], span["tid"]), 0) - 1e-9
        ends[span["pid"], span["tid"]] = span["ts"] + span["dur"]


def test_two_streaming_kernels_share_the_bandwidth(warpwise):
    alone = warpwise.json("simulate", *SAXPY)
    both = warpwise.json("simulate", *SAXPY, "--with", "examples/saxpy.toml")
    assert both["time_us"] == pytest.approx(2 * alone["time_us"], rel=0.1)
    assert both["kernels"][0]["finish_us"] < both["kernels"][1]["finish_us"]


def test_a_launch_that_cannot_run_is_printed_with_status_1(warpwise):
    result = warpwise.json("simulate", *SAXPY, "--dyn-smem", "300K", status=1)
    assert result["time_us"] is None
    assert "shared" in result["kernels"][0]["obstacle"]


def test_bad_input(warpwise, tmp_path):
    assert "gto" in warpwise.error("simulate", *SAXPY, "--scheduler", "fifo")
    assert "miss_lines" in warpwise.error("simulate", *SAXPY, "--set", "miss_lines=0")
    assert "missing" in warpwise.error(
        "simulate", *SAXPY, "--grid", 1, "--trace", tmp_path / "missing/t.json"
    )


def test_validate_sets_the_engine_beside_the_model(warpwise):
    chosen = ["--batch", "base", "--only", "saxpy-4,tally-0,bulk-2", "--level", "ptx", "--gpu", "h100-sxm"]
    result = warpwise.json("validate", *chosen, "--engine")
    assert result["overall"][0]["engine"]["refused"] == 0
    assert result["overall"][0]["engine"]["time_error"]["mean"] < 0.15
    assert "engine" not in warpwise.json("validate", *chosen)["overall"][0]
