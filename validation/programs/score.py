"""Scores a folder of recordings:  python3 score.py FOLDER [--engine N] [--csv FILE]

Each distinct launch of 5 us or more counts once, up to 20 of a kernel in a program.
--engine simulates N of them, drawn with a fixed seed.
"""

import argparse
import csv
import json
import math
import random
import re
import statistics
import subprocess
from pathlib import Path
from typing import Any

Launch = dict[str, Any]
SHORTEST_US = 5
MOST_OF_A_KERNEL = 20
VENDOR = re.compile(
    r"nvjet|cutlass|^Kernel2?<|xmma|^sm\d+_|cudnn_generated|gem[mv]_|gemv|sgemm|convolve|grad_alg|fmha|flash"
)


def validate(recording: Path, *options: str) -> list[Launch]:
    command = ["warpwise", "validate", str(recording), "--json", *options]
    launches = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["launches"]
    return [launch | {"recording": recording} for launch in launches if launch["measured_us"]]


def counted(launches: list[Launch]) -> list[Launch]:
    """An elimination has a launch for each row, and they would outweigh all other programs."""
    kernels: dict[str, list[Launch]] = {}
    for launch in launches:
        if launch["measured_us"] >= SHORTEST_US:
            kernels.setdefault(launch["kernel"], []).append(launch)
    return [
        launch for each in kernels.values() for launch in each[:: math.ceil(len(each) / MOST_OF_A_KERNEL)]
    ]


def simulate(launches: list[Launch], count: int) -> list[Launch]:
    drawn = random.Random(0).sample(launches, min(count, len(launches)))
    simulated = []
    for recording in sorted({launch["recording"] for launch in drawn}):
        ids = {re.sub(r"[^\w <>]", "?", launch["id"]) for launch in drawn if launch["recording"] == recording}
        simulated += validate(recording, "--engine", *(f"--only={each}" for each in ids))
    return [launch for launch in simulated if launch["measured_us"] >= SHORTEST_US and "engine" in launch]


def row(name: str, answers: list[Launch]) -> str:
    errors = sorted(abs(each["time_error"]) for each in answers if "refusal" not in each)
    if not errors:
        return f"| {name} | {len(answers)} | {len(answers)} | | | | |"
    twice = sum(not -0.5 <= each["time_error"] <= 1 for each in answers if "refusal" not in each)
    shares = statistics.mean(errors), statistics.median(errors), errors[-(len(errors) // 10) - 1]
    cells = [name, len(answers), len(answers) - len(errors), *(f"{share:.1%}" for share in shares), twice]
    return "| " + " | ".join(map(str, cells)) + " |"


def total_error(launches: list[Launch]) -> float:
    """A refused launch adds nothing to the predicted total."""
    predicted = sum(launch["calls"] * launch.get("time_us", 0) for launch in launches)
    return float(predicted / sum(launch["calls"] * launch["measured_us"] for launch in launches) - 1)


def write_csv(path: str, launches: list[Launch]) -> None:
    with open(path, "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["program", "launch", "gpu", "calls", "measured_us", "predicted_us", "bottleneck"])
        for each in launches:
            times = (f"{each[key]:.4g}" if key in each else "" for key in ("measured_us", "time_us"))
            writer.writerow(
                [
                    each["recording"].name,
                    each["id"],
                    each["gpu"],
                    each["calls"],
                    *times,
                    each.get("bottleneck"),
                ]
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engine", type=int, default=0, metavar="N")
    parser.add_argument("--csv", metavar="FILE")
    options = parser.parse_args()
    programs = {
        path.parent.name: validate(path.parent) for path in sorted(options.folder.glob("*/recording.json"))
    }
    launches = [launch for each in programs.values() for launch in counted(each)]
    if not launches:
        parser.error(f"{options.folder} holds no recording with a launch of {SHORTEST_US} us")
    if options.csv:
        write_csv(options.csv, launches)

    print("| | launches | refused | mean | median | 90th percentile | off by twice |\n" + "|---" * 7 + "|")
    print(row("all", launches))
    print(
        row(
            "vendor GEMMs, convolutions and attention",
            [each for each in launches if VENDOR.search(each["kernel"])],
        )
    )
    print(row("the others", [each for each in launches if not VENDOR.search(each["kernel"])]))
    if options.engine:
        print(row("the engine", [each["engine"] for each in simulate(launches, options.engine)]))
    timed = [launch for launch in launches if "refusal" not in launch]
    inside = statistics.mean(
        each["time_range_us"][0] <= each["measured_us"] <= each["time_range_us"][1] for each in timed
    )
    width = statistics.median(each["time_range_us"][1] / each["time_range_us"][0] for each in timed)
    print(f"\nwithin the range: {inside:.0%}; median range, top over bottom: {width:.2f}")
    slowest = max(timed, key=lambda launch: launch["elapsed_ms"])
    print(f"slowest prediction: {slowest['elapsed_ms'] / 1000:.1f} s, {slowest['id']}")
    totals = {name: total_error(each) for name, each in programs.items() if each}
    mean = statistics.mean(map(abs, totals.values()))
    print(f"total kernel time of {len(totals)} programs: {mean:.1%} off on average")
    print(", ".join(f"{name} {error:+.1%}" for name, error in totals.items()))


if __name__ == "__main__":
    main()
