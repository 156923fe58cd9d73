"""Lays out a case's arguments as the kernel's parameters. Needs no GPU, so it also checks new cases."""

import re
import struct
from collections.abc import Callable
from typing import Any

from harness.cases import Case, HarnessError

ELEMENT_BYTES = {"u8": 1, "f16": 2, "bf16": 2, "f32": 4, "u32": 4, "f64": 8, "u64": 8}
SCALAR_FORMATS = {"u32": "<I", "s32": "<i", "u64": "<Q", "s64": "<q", "f32": "<f", "f64": "<d"}
TENSOR_MAP_BYTES = 128

# Gives the bytes of "ptr", "@NAME.npy" or a tensor map, in the order of the arguments.
Bind = Callable[[Any], bytes]


def parameters(ptx: str, kernel: str) -> list[tuple[str, int]]:
    """The PTX type and the size in bytes of each parameter."""
    entry = re.search(rf"\.entry\s+{re.escape(kernel)}\s*\(([^)]*)\)", ptx)
    if not entry:
        raise HarnessError(f"the PTX has no kernel {kernel}")
    found = re.findall(r"\.param[^,]*?\.([busf])(8|16|32|64)\b[^,\[]*(?:\[(\d+)\])?", entry[1])
    return [(kind + bits, int(bits) // 8 * int(count or 1)) for kind, bits, count in found]


def pack_struct(members: list[Any], bind: Bind) -> bytes:
    packed, widest = b"", 1
    for member in members:
        if isinstance(member, dict):
            ((kind, value),) = member.items()
            data = struct.pack(SCALAR_FORMATS[kind], value)
        else:
            data = bind(member)
        widest = max(widest, len(data))
        packed += bytes(-len(packed) % len(data)) + data
    return packed + bytes(-len(packed) % widest)


def pack_argument(arg: Any, ptx_type: str, bind: Bind) -> bytes:
    if isinstance(arg, dict):
        return pack_struct(arg["struct"], bind) if "struct" in arg else bind(arg)
    if arg == "ptr" or arg.startswith("@"):
        return bind(arg)
    if ptx_type.startswith("f"):
        return struct.pack(SCALAR_FORMATS[ptx_type], float(arg))
    return int(arg).to_bytes(int(ptx_type[1:]) // 8, "little", signed=int(arg) < 0)


def pack_arguments(case: Case, ptx: str, bind: Bind) -> list[bytes]:
    wanted = parameters(ptx, case["kernel"])
    if len(wanted) != len(case["args"]):
        raise HarnessError(f"{case['id']}: {len(case['args'])} arguments for {len(wanted)} parameters")
    packed = []
    for at, (arg, (ptx_type, size)) in enumerate(zip(case["args"], wanted, strict=True)):
        try:
            packed.append(pack_argument(arg, ptx_type, bind))
        except (ValueError, OverflowError, struct.error) as error:
            raise HarnessError(f"{case['id']}: argument {at}: {error}") from error
        if len(packed[-1]) != size:
            raise HarnessError(
                f"{case['id']}: argument {at} has {len(packed[-1])} bytes, its parameter {size}"
            )
    return packed
