"""A Triton product whose tensor descriptors are made on the device, against the same with pointers."""

import numpy as np
import pytest

import warpwise as ww

triton = pytest.importorskip("triton")
tl = triton.language


@triton.jit
def gemm(A, B, C, n, G: tl.constexpr, DESC: tl.constexpr):
    p, cols = tl.program_id(0), n // 256
    m0 = (p // (G * cols) * G + p % G) * 128
    n0 = (p % (G * cols) // G) * 256
    r, c, k = m0 + tl.arange(0, 128), n0 + tl.arange(0, 256), tl.arange(0, 64)
    if DESC:
        da = tl.make_tensor_descriptor(A, [n, n], [n, 1], [128, 64])
        db = tl.make_tensor_descriptor(B, [n, n], [n, 1], [64, 256])
    acc = tl.zeros((128, 256), tl.float32)
    for k0 in range(0, n, 64):
        if DESC:
            a, b = da.load([m0, k0]), db.load([k0, n0])
        else:
            a, b = (
                tl.load(A + r[:, None] * n + k0 + k[None, :]),
                tl.load(B + (k0 + k[:, None]) * n + c[None, :]),
            )
        acc = tl.dot(a, b, acc)
    tl.store(C + r[:, None] * n + c[None, :], acc.to(tl.float16))


def test_a_product_of_4096_on_an_h100():
    arguments = {name: np.zeros(8, np.float16) for name in "ABC"} | {"n": 4096}
    times = []
    for made in (0, 1):
        config = triton.Config({"G": 8, "DESC": made}, num_warps=8, num_stages=3)
        result = ww.triton.predict(gemm, config, arguments, grid=(512,), gpu="h100-sxm")
        assert not [text for text in result.assumptions if "tensor maps" in text]
        times.append(result.time_us)
    assert times == pytest.approx([223, 209], rel=0.15)
    assert times[1] < times[0]
