"""Puts the figures of raw files from measure.py into their batches' cases.json. A later file wins."""

import argparse
import sys
from pathlib import Path

from harness.cases import HarnessError, read_cases, read_together, write_batch
from harness.raw import merge_into, read_raw


def merge(path: Path, only: list[str] | None) -> None:
    raw = read_raw(path)
    for batch in dict.fromkeys(launch["batch"] for launch in raw["launches"]):
        if only is None or batch in only:
            cases, together = read_cases(batch), read_together(batch)
            merged, notes = merge_into(batch, cases, together, raw)
            write_batch(batch, cases, together)
            print(*notes, f"{batch}: {merged} launches from the {raw['gpu']}", sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="RAW.json")
    parser.add_argument("--batches", nargs="+", metavar="BATCH", help="leave the other batches alone")
    options = parser.parse_args()
    try:
        for path in options.files:
            merge(path, options.batches)
    except (HarnessError, OSError) as error:
        print(f"merge.py: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
