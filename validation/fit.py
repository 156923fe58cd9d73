"""Fits the constants of hwdb/fitted/model.toml together, to the measured times and counters.

Recordings of programs may be given too. Their launches then weigh as much as all those of the corpus.

Each constant is moved down and up, and to the value that switches its mechanism off. Their effects on a
launch's logarithm are taken to add, so one run of the model for each move is enough. Errors are
cross-validated by kernel. Build again after --write, and repeat until the values settle.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomllib
from harness.cases import ROOT, write_whole
from numpy.typing import NDArray

Floats = NDArray[np.float64]

CONSTANTS = ROOT.parent / "hwdb/fitted/model.toml"
STEP = 0.2  # of a constant's range
FOLDS = 5
COUNTER_WEIGHT = 0.25  # against a time
LEAST_GAIN = 1.5e-4  # in the mean error, for which a constant takes a whole step
USELESS_GAIN = 1e-4  # a mechanism that lowers the mean error by less should be deleted


@dataclass(frozen=True)
class Move:
    key: str
    value: float
    switches_off: bool = False


@dataclass(frozen=True)
class Errors:
    """A row for each measured figure: log(predicted / measured), and what each move adds to it."""

    base: Floats
    effects: Floats
    weights: Floats
    is_time: NDArray[np.bool_]
    is_recorded: NDArray[np.bool_]
    folds: NDArray[np.int64]


def list_moves(constants: dict[str, Any]) -> list[Move]:
    moves = []
    for key, entry in constants.items():
        low, high = entry["range"]
        steps = {min(high, max(low, entry["value"] + sign * STEP * (high - low))) for sign in (-1, 1)}
        moves += [Move(key, round(value, 4)) for value in sorted(steps - {entry["value"]})]
        if "off" in entry:
            moves.append(Move(key, entry["off"], switches_off=True))
    return moves


def read_errors(rows: list[dict[str, Any]]) -> Errors:
    logs, kinds, folds, recorded = [], [], [], []
    for row in rows:
        counters = row["counters"]
        sectors = counters.get("l2_read_sectors", 0) + counters.get("l2_write_sectors", 0)
        read_bytes = counters.get("dram_read_bytes", 0)
        # The counters are for cold caches, which makes no difference only to a launch far larger than L2.
        counted = (True, 32 * sectors > 8 << 20, read_bytes > 3 * row["l2_bytes"])
        for kind, measured in enumerate((row["time_us"], sectors, read_bytes)):
            if counted[kind]:
                logs.append([np.log(max(each[kind], 1e-3) / measured) for each in row["predicted"]])
                kinds.append(kind)
                recorded.append(row.get("recorded", False))
                folds.append(zlib.crc32(row["kernel"].encode()) % FOLDS)
    table, is_time, is_recorded = np.array(logs), np.array(kinds) == 0, np.array(recorded)
    launches = np.where(is_recorded, is_recorded.sum(), (is_time & ~is_recorded).sum())
    weights = np.where(is_time, 1, COUNTER_WEIGHT) / launches
    weights /= weights[is_time].sum()
    return Errors(table[:, 0], table[:, 1:] - table[:, :1], weights, is_time, is_recorded, np.array(folds))


def fit(errors: Errors, moves: list[Move], rows: NDArray[np.bool_]) -> Floats:
    """The share of each move to take, by coordinate descent on the mean absolute error."""
    effects, weights, now = errors.effects[rows], errors.weights[rows], errors.base[rows].copy()
    taken, shares = np.zeros(len(moves)), np.linspace(0, 1, 11)
    for _ in range(8):
        for key in dict.fromkeys(move.key for move in moves):
            own = [at for at, move in enumerate(moves) if move.key == key and not move.switches_off]
            now -= effects[:, own] @ taken[own]
            taken[own] = 0
            _, share, best = min(
                (weights @ np.abs(now + share * effects[:, at]) + LEAST_GAIN * share, share, at)
                for at in own
                for share in shares
            )
            taken[best] = share
            now += share * effects[:, best]
    return taken


def cross_validate(errors: Errors, moves: list[Move]) -> Floats:
    """Each kernel's errors under a fit that has not seen it."""
    logs = errors.base.copy()
    for fold in range(FOLDS):
        held = errors.folds == fold
        logs[held] += errors.effects[held] @ fit(errors, moves, ~held)
    return logs


def report(constants: dict[str, Any], moves: list[Move], errors: Errors) -> dict[str, float]:
    """Prints the fit and the ablations, and returns the new values."""
    taken = fit(errors, moves, np.ones(len(errors.base), bool))
    values = {key: float(entry["value"]) for key, entry in constants.items()}
    gains = {}
    for at, move in enumerate(moves):
        values[move.key] += taken[at] * (move.value - constants[move.key]["value"])
        if move.switches_off:
            gains[move.key] = errors.weights @ (
                np.abs(errors.base + errors.effects[:, at]) - np.abs(errors.base)
            )
    for key, value in values.items():
        ablation = f"off: {100 * gains[key]:+.3f} points" if key in gains else ""
        verdict = ", useless" if gains.get(key, 1) < USELESS_GAIN else ""
        print(f"{key:26} {constants[key]['value']:8.3g} -> {value:8.3g}  {ablation}{verdict}")
    stages = {
        "now": errors.base,
        "fitted": errors.base + errors.effects @ taken,
        "cross-validated": cross_validate(errors, moves),
    }
    for part, rows in (("corpus", errors.is_time & ~errors.is_recorded), ("recordings", errors.is_recorded)):
        if rows.any():
            means = (f"{np.abs(np.expm1(logs[rows])).mean():.2%} {name}" for name, logs in stages.items())
            print(f"mean time error of {rows.sum()} launches of the {part}:", ", ".join(means))
    return values


def write_values(values: dict[str, float]) -> None:
    text = CONSTANTS.read_text(encoding="utf-8")
    for key, value in values.items():
        text = re.sub(rf"^({key} = {{ value = )[^,]+", rf"\g<1>{value:.3g}", text, flags=re.MULTILINE)
    write_whole(CONSTANTS, text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built bench_vary_constants")
    parser.add_argument("recordings", type=Path, nargs="*", help="folders that `warpwise record` made")
    parser.add_argument("--only", default="*", metavar="PATTERN", help="of the corpus's ids")
    parser.add_argument("--write", action="store_true", help="put the new values in the file")
    options = parser.parse_args()
    constants = tomllib.loads(CONSTANTS.read_text(encoding="utf-8"))["constants"]
    moves = list_moves(constants)
    with tempfile.TemporaryDirectory() as inputs:
        command = [options.program, ROOT, inputs, options.only, *options.recordings]
        command += [f"{move.key}={move.value}" for move in moves]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        return 2
    if not done.stdout:
        parser.error(f"no measured launch fits {options.only!r}")
    values = report(constants, moves, read_errors([json.loads(line) for line in done.stdout.splitlines()]))
    if options.write:
        write_values(values)
    return 0


if __name__ == "__main__":
    sys.exit(main())
