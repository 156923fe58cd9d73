"""Builds BATCH/ptx/ and BATCH/cases.json from descriptions/BATCH.py. Needs nvcc and Triton, but no GPU."""

import argparse
import importlib
import math
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import inputs
from harness import build
from harness.arguments import ELEMENT_BYTES, TENSOR_MAP_BYTES, pack_arguments
from harness.cases import ROOT, Case, HarnessError, folder_of, write_batch, write_whole
from harness.describe import Argument, Batch, Buffer, Input, Launch, Struct, TensorMap, cover
from harness.raw import merge_into, read_raw


def encode(arg: Argument, buffers: list[str], *, member: bool = False) -> Any:
    """The argument as cases.json writes it. Appends the type and size of each random buffer."""
    if isinstance(arg, Buffer):
        buffers.append(f"{arg.element}:{arg.count}")
        return "ptr"
    if isinstance(arg, Struct):
        return {"struct": [encode(each, buffers, member=True) for each in arg.members]}
    if isinstance(arg, TensorMap):
        size = ELEMENT_BYTES[arg.element]
        buffers.append(f"{arg.element}:{math.prod(arg.shape)}")
        strides = [size * math.prod(arg.shape[:rank]) for rank in range(1, len(arg.shape))]
        layout = {
            "element_bytes": size,
            "shape": list(arg.shape),
            "strides_bytes": strides,
            "box": arg.copy_box(),
        }
        return {"tensor_map": {**layout, "swizzle_bytes": arg.swizzle_bytes}}
    if member and not isinstance(arg, Input):
        return {"f32" if isinstance(arg, float) else "s32": arg}
    return str(arg)


def triton_arguments(args: list[Argument]) -> list[Argument]:
    """Triton passes a descriptor's shape and strides after it, and two scratch pointers last."""
    expanded: list[Argument] = []
    for arg in args:
        expanded.append(arg)
        if isinstance(arg, TensorMap):
            expanded += reversed(arg.shape)
            expanded += [math.prod(arg.shape[:rank]) for rank in reversed(range(len(arg.shape)))]
    return [*expanded, Buffer("u8", 0), Buffer("u8", 0)]


def blocks_per_sm(case: Case) -> int:
    """Compute capability 9.0's rule. It stands in until the driver's answer is merged."""
    warps = cover(math.prod(case["block"]), 32)
    by_registers = 16384 // (cover(case["regs"], 8) * 256) * 4 // warps
    by_shared = 233472 // (cover(case["static_smem"] + case["dyn_smem"], 128) * 128 + 1024)
    return int(min(32, 64 // warps, by_registers, by_shared))


def check(case: Case, ptx: str) -> None:
    """Refuses what the driver would refuse, before GPU time is spent on it."""
    pack_arguments(case, ptx, lambda arg: bytes(TENSOR_MAP_BYTES if isinstance(arg, dict) else 8))
    bound = re.search(r"\.maxntid\s+(\d+)", ptx)
    faults = {
        "the block is too large": math.prod(case["block"]) > (int(bound[1]) if bound else 1024)
        or case["block"][2] > 64,
        "the grid is too large or empty": max(case["grid"][1:]) > 65535 or min(case["grid"]) < 1,
        "no block fits an SM": case["blocks_per_sm"] < 1,
        "the grid is not whole clusters": case["grid"][0] % case.get("cluster", [1])[0] != 0,
        "the PTX has no constant of that name and size": any(
            f" {symbol}[{inputs.make(name[1:-4]).nbytes}];" not in ptx
            for symbol, name in case.get("constants", {}).items()
        ),
    }
    for fault, present in faults.items():
        if present:
            raise HarnessError(f"{case['id']}: {fault}")


def make_case(folder: Path, launch: Launch, name: str, family: str | None) -> Case:
    args, dyn_smem = list(launch.args), launch.dyn_smem
    path = f"ptx/{build.stem_of(launch)}.ptx"
    if launch.triton:
        ptx, dyn_smem = build.compile_triton(folder, launch)
        args = triton_arguments(args)
    else:
        ptx = build.compile_cuda(folder, launch)
    write_whole(folder / path, ptx)
    buffers: list[str] = []
    case: Case = {
        "id": name,
        "family": family,
        "kernel": launch.kernel,
        "ptx": path,
        "defines": launch.defines,
    }
    case |= {"triton": launch.triton, "grid": launch.grid, "block": launch.block, "dyn_smem": dyn_smem}
    case |= {"args": [encode(arg, buffers) for arg in args], "buffers": buffers}
    if launch.cluster > 1:
        case["cluster"] = [launch.cluster, 1, 1]
    if launch.constants:
        case["constants"] = {symbol: str(contents) for symbol, contents in launch.constants.items()}
    case |= build.resources(folder / path)
    case["blocks_per_sm"] = blocks_per_sm(case)
    check(case, ptx)
    return case


def family_of(launch: Launch) -> str | None:
    parts = launch.work if isinstance(launch.work, tuple) else (launch.work,)
    return None if launch.work is None else "-".join(map(str, (launch.kernel, *parts)))


def generate(name: str) -> list[Case]:
    batch, folder = Batch(), folder_of(name)
    importlib.import_module(f"descriptions.{name}").describe(batch)
    family_sizes = Counter(map(family_of, batch.launches))
    seen: Counter[str] = Counter()
    cases, errors = [], {}
    for launch in batch.launches:
        family = family_of(launch) if family_sizes[family_of(launch)] > 1 else None
        try:
            if launch.kernel not in errors:
                cases.append(make_case(folder, launch, f"{launch.kernel}-{seen[launch.kernel]}", family))
        except HarnessError as error:
            errors[launch.kernel] = str(error)
        seen[launch.kernel] += 1
    if errors:
        raise HarnessError("\n".join(errors.values()))
    for raw in sorted(map(read_raw, sorted(ROOT.glob("raw/*.json"))), key=lambda raw: raw["date"]):
        merge_into(name, cases, batch.together, raw)
    write_batch(name, cases, batch.together)
    for stale in set(folder.glob("ptx/*.ptx")) - {folder / case["ptx"] for case in cases}:
        stale.unlink()
    return cases


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "batches", nargs="+", choices=sorted(path.stem for path in ROOT.glob("descriptions/[a-z]*.py"))
    )
    try:
        for name in parser.parse_args().batches:
            cases = generate(name)
            kernels, measured = {case["kernel"] for case in cases}, sum("time_us" in case for case in cases)
            print(f"{name}: {len(cases)} launches of {len(kernels)} kernels, {measured} measured")
    except HarnessError as error:
        print(f"generate.py: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
