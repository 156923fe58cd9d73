"""Progress of a long call, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = bool | Callable[[float], object] | None


@contextmanager
def showing(label: str, progress: Progress) -> Iterator[Callable[[float], object]]:
    """True always shows it, and None only after a second, in a terminal or a notebook."""
    if callable(progress):
        yield progress
        return
    if not isinstance(progress, bool | None):
        raise TypeError(f"progress must be True, False or a function, not {type(progress).__name__}")
    due = time.monotonic() + (0 if progress else 1)
    width = 0

    def show(share: float) -> None:
        nonlocal due, width
        if progress is False or time.monotonic() < due or sys.stderr is None:
            return
        due = time.monotonic() + 0.25
        if progress or sys.stderr.isatty() or "ipykernel" in sys.modules:
            line = f"\r{label}: {share:.0%}"
            width = len(line)
            print(line, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if width:
            print("\r" + " " * width + "\r", end="", file=sys.stderr, flush=True)
