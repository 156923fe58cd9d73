"""Compares `warpwise resources` with `cuobjdump -res-usage` on every kernel of some libraries.

The listing is parsed here, apart from warpwise's own reader of it. Exits with 1 on any difference.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path

Kernel = tuple[str, str, int, int, int | None]  # symbol, target, registers, shared memory, stack
RESERVE_BYTES = 1024  # in SHARED from sm_90 on
LINE = re.compile(
    r"^arch = (\w+)|^ Function (\S+):\n +REG:(\d+) STACK:(\w+) SHARED:(\d+) .*CONSTANT\[0\]", re.M
)


def run(*command: str) -> tuple[str, float]:
    start = time.perf_counter()
    return subprocess.run(
        command, capture_output=True, text=True, check=True
    ).stdout, time.perf_counter() - start


def listed_kernels(listing: str) -> set[Kernel]:
    kernels: set[Kernel] = set()
    target = ""
    for architecture, symbol, regs, stack, shared in LINE.findall(listing):
        target = architecture or target
        if symbol:
            reserve = RESERVE_BYTES if int(target[3:].rstrip("af")) >= 90 and int(shared) > 0 else 0
            kernels.add(
                (symbol, target, int(regs), int(shared) - reserve, int(stack) if stack.isdigit() else None)
            )
    return kernels


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+")
    parser.add_argument("--cuobjdump", default="cuobjdump")
    parser.add_argument(
        "--warpwise", default=str(Path(__file__).resolve().parent.parent / "build/bin/warpwise")
    )
    arguments = parser.parse_args()
    failed = False
    for library in arguments.libraries:
        listing, their_seconds = run(arguments.cuobjdump, "-res-usage", library)
        report, our_seconds = run(arguments.warpwise, "resources", library, "--json")
        theirs = listed_kernels(listing)
        fields = ("symbol", "target", "regs", "static_smem", "stack_bytes")
        ours = {tuple(kernel[field] for field in fields) for kernel in json.loads(report)["kernels"]}
        print(
            f"{Path(library).name}: {len(theirs & ours)} of {len(theirs)} kernels agree, "
            f"{len(ours - theirs)} extra; {our_seconds:.1f} s against cuobjdump's {their_seconds:.1f} s"
        )
        for kernel in sorted(theirs ^ ours, key=str)[:6]:
            print("  only in", "cuobjdump" if kernel in theirs else "warpwise", kernel)
        failed |= theirs != ours or not theirs
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
