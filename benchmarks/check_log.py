"""Time and memory of `warpwise check` on a large build log, and on one ten times as large.

Exits with 1 if the smaller takes 5 s or 300 MB, or if the larger takes more than 15 times as long.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

KERNEL_BYTES = 5000  # 20,000 kernels make 100 MB
STAMP = "2026-01-05T10:00:00.1234567Z "


def log_of_kernel(number: int) -> str:
    """One kernel's record, among the progress lines and compiler warnings of a real build."""
    symbol = f"_ZN7library6detail6kernelINS_4TileILi{number}ELi128ELi64EEEfEEvPKT0_PS4_ii"
    regs, smem = 16 + number % 200, number % 48 * 1024
    spill = 16 if number % 50 == 0 else 0
    lines = [
        f"\x1b[32m[{number}/9999] Building CUDA object CMakeFiles/library.dir/part{number}.cu.o\x1b[0m",
        f"ptxas info    : Compiling entry function '{symbol}' for 'sm_90'",
        f"ptxas info    : Function properties for {symbol}",
        f"    {spill} bytes stack frame, {spill} bytes spill stores, {spill} bytes spill loads",
        f"ptxas info    : Used {regs} registers, used 1 barriers, {smem} bytes smem",
        "ptxas info    : Compile time = 12.345 ms",
    ]
    text = "".join(f"{STAMP}{line}\n" for line in lines)
    noise = f'{STAMP}include/library/tile.h({number}): warning #177-D: variable "lane" was never referenced\n'
    return text + noise * -((len(text) - KERNEL_BYTES) // len(noise))


def measure(command: list[str]) -> tuple[float, float]:
    """Processor seconds and peak megabytes."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--warpwise", default=str(Path(__file__).resolve().parent.parent / "build/bin/warpwise")
    )
    program = parser.parse_args().warpwise
    results = []
    with tempfile.TemporaryDirectory() as folder:
        log, baseline = Path(folder, "build.log"), f"{folder}/baseline.json"
        for kernels in (20_000, 200_000):
            with log.open("w") as file:
                file.writelines(map(log_of_kernel, range(kernels)))
            command = [program, "check", str(log), "--gpu", "h100-sxm", "--block", "256"]
            for option in ("--write-baseline", "--baseline"):
                seconds, megabytes = measure([*command, option, baseline])
                size = log.stat().st_size / 1e6
                print(
                    f"{size:5.0f} MB, {kernels:6} kernels, {option:16} {seconds:6.2f} s {megabytes:5.0f} MB"
                )
            results.append((seconds, megabytes))
    (seconds, megabytes), (tenfold_seconds, _) = results
    print(f"ten times the log takes {tenfold_seconds / seconds:.1f} times as long")
    return int(seconds >= 5 or megabytes >= 300 or tenfold_seconds > 15 * seconds)


if __name__ == "__main__":
    sys.exit(main())
