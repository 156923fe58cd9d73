"""Runs tasks in worker processes, so that a launch that faults or hangs costs only itself."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from harness.cases import ROOT, Case, HarnessError, write_whole

SILENCE_S = 30  # A worker that finishes no task for this long is stuck in the driver.


def run_worker(
    scratch: Path, tasks: list[Case], deadline: float, profiler: list[str]
) -> tuple[str, list[Case]]:
    """Returns the device's name, and one result for each task begun. Only the last can be an error."""
    log = scratch / "log.jsonl"
    write_whole(log, "")
    write_whole(
        scratch / "job.json", json.dumps({"tasks": tasks, "deadline": deadline, "profiled": bool(profiler)})
    )
    command = [*profiler, sys.executable, "-m", "harness.worker", str(scratch)]
    try:
        worker = subprocess.Popen(command, cwd=ROOT, env={**os.environ, "LC_ALL": "C"}, process_group=0)
    except OSError as error:
        raise HarnessError(f"cannot run {command[0]}: {error}") from error
    try:
        while worker.poll() is None and time.time() - log.stat().st_mtime < SILENCE_S:
            time.sleep(0.05)
    finally:
        if worker.poll() is None:
            os.killpg(worker.pid, signal.SIGKILL)
    status = worker.wait()
    lines = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    if status and not (lines and "error" in lines[-1]):
        lines.append({"error": f"the worker ended with status {status}"})
    if not lines or "device" not in lines[0]:
        raise HarnessError(f"the worker did not start: {lines[0]['error'] if lines else 'no output'}")
    return lines[0]["device"], lines[1 : len(tasks) + 1]
