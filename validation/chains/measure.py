"""Measures chains of streaming launches, each of which finds what the ones before it left in L2.

    python3 validation/chains/measure.py OUT.csv [NVCC_OPTION...]

Needs nvcc, CUPTI and ncu. A time is the median of seven passes. ncu counts DRAM's bytes for some chains, in
one pass and with no flush; its own work between launches writes back about 1 MiB of dirty lines.
"""

import csv
import itertools
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

MIB = 1024  # sizes and offsets are in KiB
OWN, SECOND, THIRD, OTHER, LAST = 0, 256 * MIB, 512 * MIB, 1024 * MIB, 1536 * MIB
COUNTED_PROGRAMS = 12
METRICS = ("dram__bytes_read.sum", "dram__bytes_write.sum")


class Step(NamedTuple):
    """`clean` and `dirty` fill L2 with other lines, and `idle` waits for `kib` microseconds."""

    step: str
    kib: int
    first: int = 0
    second: int = 0
    to: int = 0


CLEAN, DIRTY = Step("clean", 256 * MIB, OTHER), Step("dirty", 256 * MIB, to=OTHER)


def pairs() -> list[list[Step]]:
    """A producer, a consumer, and a long read whose time shows the dirty lines that they left."""
    chains = []
    for start, mebibytes in itertools.product((CLEAN, DIRTY), (4, 8, 16, 24, 32, 48, 64, 100, 150)):
        kib = mebibytes * MIB
        read, fill = Step("read", kib, OWN), Step("fill", kib, to=OWN)
        producers: list[list[Step]] = [[], [read], [fill], [Step("copy", kib, SECOND, to=OWN)]]
        consumers = [read, fill, Step("copy", kib, OWN, to=THIRD), Step("copy", kib, OWN, to=OWN)]
        consumers.append(Step("add", kib, OWN, SECOND, THIRD))
        for producer, consumer in itertools.product(producers, consumers):
            chains.append([start, *producer, consumer, Step("read", 96 * MIB, LAST)])
    for wait_us in (5, 300):
        chains.append(
            [DIRTY, Step("idle", wait_us), Step("read", 28 * MIB, OWN), Step("read", 96 * MIB, LAST)]
        )
    return chains


class Allocator:
    """Mostly hands out what was freed last, as a framework's does."""

    def __init__(self, draws: random.Random, sizes: list[int]) -> None:
        self.draws, self.top = draws, 0
        self.live: dict[int, list[int]] = {kib: [] for kib in sizes}
        self.free: dict[int, list[int]] = {kib: [] for kib in sizes}

    def new(self, kib: int) -> int:
        if self.free[kib] and self.draws.random() < 0.85:
            return self.free[kib].pop()
        address, self.top = self.top, self.top + -(-kib // 512) * 512
        return address

    def old(self, kib: int) -> int:
        live = self.live[kib]
        if live and self.draws.random() >= 0.12:
            return live[-1 - min(len(live) - 1, int(self.draws.expovariate(1.1)))]
        live.insert(0, self.new(kib))
        return live[0]


def program(seed: int) -> list[Step]:
    """Forty random launches on tensors of three sizes, in blocks of 8 KiB or of 4 KiB."""
    draws = random.Random(seed)
    unit = draws.choice([5, 6, 8, 9.5, 12, 16, 19, 24]) * MIB
    sizes = [int(unit * factor) for factor in draws.sample([0.5, 1, 1, 2, 3, 4], 3)]
    suffix, memory, kib, steps = draws.choice(["", "2"]), Allocator(draws, sizes), sizes[0], [CLEAN]
    kinds = [("read", False), ("fill", False), *itertools.product(("copy", "add"), (False, True))]
    for _ in range(40):
        kib = draws.choice(sizes) if draws.random() < 0.3 else kib
        ((step, in_place),) = draws.choices(kinds, [1, 1, 3, 2, 3, 1])
        live, first = memory.live[kib], 0 if step == "fill" else memory.old(kib)
        second = memory.old(kib) if step == "add" else 0
        if step == "add" and second == first:
            live.insert(0, second := memory.new(kib))
        to = first if in_place else 0 if step == "read" else memory.new(kib)
        steps.append(Step(step if step == "read" else step + suffix, kib, first, second, to))
        if step != "read" and not in_place:
            if step != "fill" and draws.random() < 0.6:
                live.remove(first)
                memory.free[kib].append(first)
            live.append(to)
        if len(live) > 5:
            memory.free[kib].append(live.pop(0))
    return steps


def all_chains() -> list[list[Step]]:
    return [*map(program, range(40)), *pairs()]


def output_of(command: list[str | Path], folder: Path, steps: list[Step], passes: int) -> list[str]:
    (folder / "list").write_text("".join(" ".join(map(str, step)) + "\n" for step in steps))
    command = [*command, folder / "chains", folder / "list", str(passes)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def main() -> None:
    chains = all_chains()
    steps, counted = list(itertools.chain(*chains)), list(itertools.chain(*chains[:COUNTED_PROGRAMS]))
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), Path(__file__).with_name("chains.cu")
        subprocess.run(
            ["nvcc", "-arch=native", source, "-o", folder / "chains", "-lcupti", *sys.argv[2:]], check=True
        )
        times = output_of([], folder, steps, 7)
        options = [
            "--clock-control=none",
            "--cache-control=none",
            "--csv",
            "--page=raw",
            "--kernel-name=step",
        ]
        report = output_of(["ncu", *options, f"--metrics={','.join(METRICS)}"], folder, counted, 0)
    counters = (row for row in csv.DictReader(line for line in report if line.startswith('"')) if row["ID"])
    with open(sys.argv[1], "w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow([*Step._fields, "time_us", "dram_read_kib", "dram_write_kib"])
        for at, (step, time_us) in enumerate(zip(steps, times, strict=True)):
            row = next(counters) if at < len(counted) and step != CLEAN else None
            moved = [int(row[metric].replace(",", "")) // 1024 if row else "" for metric in METRICS]
            rows.writerow([*step, time_us, *moved])


if __name__ == "__main__":
    main()
