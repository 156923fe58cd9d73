"""Reads and writes a batch's cases.json, and ties measurements to the launch they were taken on."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Case = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
RAW_VERSION = 1
LAUNCH_FIELDS = ("kernel", "grid", "block", "dyn_smem", "args", "cluster", "constants", "buffers")
RESOURCE_FIELDS = ("regs", "static_smem", "local_bytes", "blocks_per_sm")


class HarnessError(Exception):
    """A failure whose message is all that the user needs."""


def folder_of(batch: str) -> Path:
    """The batch `first` is the one at the top of validation/."""
    return ROOT if batch == "first" else ROOT / batch


def write_whole(path: Path, text: str) -> None:
    """Writes by rename, so that an interrupted run leaves the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise HarnessError(f"{path}: {error}") from error


def one_a_line(items: list[Case]) -> str:
    return "[\n" + ",\n".join(json.dumps(item) for item in items) + "\n]"


def read_cases(batch: str) -> list[Case]:
    return list(read_json(folder_of(batch) / "cases.json"))


def read_together(batch: str) -> list[Case]:
    """Pairs of the batch's cases that are timed as one, in turn or concurrently. Most batches have none."""
    path = folder_of(batch) / "together.json"
    return list(read_json(path)) if path.exists() else []


def write_batch(batch: str, cases: list[Case], together: list[Case]) -> None:
    write_whole(folder_of(batch) / "cases.json", one_a_line(cases) + "\n")
    if together:
        write_whole(folder_of(batch) / "together.json", one_a_line(together) + "\n")


def leaves(args: list[Any]) -> Iterator[Any]:
    """The arguments in order, with each struct replaced by its members."""
    for arg in args:
        if isinstance(arg, dict) and "struct" in arg:
            yield from leaves(arg["struct"])
        else:
            yield arg


def input_names(case: Case) -> set[str]:
    """The recipes of inputs.py that the case needs."""
    values = [*leaves(case["args"]), *case.get("constants", {}).values()]
    return {value[1:-4] for value in values if isinstance(value, str) and value.startswith("@")}


def digest(batch: str, cases: list[Case]) -> str:
    """Changes with the launches or their code, but not with comments or source positions."""
    words = []
    for case in cases:
        ptx = (folder_of(batch) / case["ptx"]).read_text(encoding="utf-8")
        words.append(json.dumps([case.get(field) for field in LAUNCH_FIELDS]))
        words += re.sub(r"//.*|\.(loc|file)\s.*", "", ptx).split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]
