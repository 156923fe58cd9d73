import triton
import triton.language as tl


@triton.jit
def paged_decode(q, keys, values, pages, out, count, PAGE: tl.constexpr):
    """One query of 128 features attends to `count` scattered pages of the cache, without tensor cores."""
    dim = tl.arange(0, 128)
    query = tl.load(q + tl.program_id(0) * 128 + dim).to(tl.float32) * 0.088
    peak = float("-inf")
    total = 0.0
    acc = tl.zeros((128,), tl.float32)
    for p in range(count):
        at = (tl.load(pages + tl.program_id(0) * count + p) * PAGE + tl.arange(0, PAGE))[:, None] * 128 + dim[
            None, :
        ]
        scores = tl.sum(tl.load(keys + at).to(tl.float32) * query[None, :], 1)
        higher = tl.maximum(peak, tl.max(scores, 0))
        weights = tl.exp(scores - higher)
        fade = tl.exp(peak - higher)
        acc = acc * fade + tl.sum(weights[:, None] * tl.load(values + at).to(tl.float32), 0)
        total = total * fade + tl.sum(weights, 0)
        peak = higher
    tl.store(out + tl.program_id(0) * 128 + dim, acc / total)


@triton.jit
def int4_linear(x, packed, scales, out, n, depth, BM: tl.constexpr, BN: tl.constexpr):
    """Weights of four bits, two to a byte, are expanded on the way; the depth is split over the third axis."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    acc = tl.zeros((BM, BN), tl.float32)
    for k in range(tl.program_id(2) * 64, depth, tl.num_programs(2) * 64):
        both = tl.load(packed + (k // 2 + tl.arange(0, 32))[:, None] * n + cols[None, :])
        scale = tl.load(scales + k // 64 * n + cols)[None, :]
        at = x + rows[:, None] * depth + k + tl.arange(0, 32)[None, :]
        acc = tl.dot(tl.load(at), ((both & 15) - 8).to(tl.float16) * scale, acc)
        acc = tl.dot(tl.load(at + 32), (both >> 4).to(tl.float16) * scale, acc)
    tl.atomic_add(out + rows[:, None] * n + cols[None, :], acc, sem="relaxed")


@triton.jit
def group_norm(x, out, size, BLOCK: tl.constexpr):
    """Reads each group twice, for its moments and to normalise it, and applies SiLU."""
    x += tl.program_id(0) * size
    out += tl.program_id(0) * size
    sums = tl.zeros((BLOCK,), tl.float32)
    squares = tl.zeros((BLOCK,), tl.float32)
    for first in range(0, size, BLOCK):
        i = first + tl.arange(0, BLOCK)
        v = tl.load(x + i, i < size, 0.0).to(tl.float32)
        sums += v
        squares += v * v
    mean = tl.sum(sums, 0) / size
    scale = tl.rsqrt(tl.sum(squares, 0) / size - mean * mean + 1e-5)
    for first in range(0, size, BLOCK):
        i = first + tl.arange(0, BLOCK)
        v = (tl.load(x + i, i < size).to(tl.float32) - mean) * scale
        tl.store(out + i, v * tl.sigmoid(v), i < size)


@triton.jit
def gram_tma(left, right, out, n, depth, BM: tl.constexpr, BN: tl.constexpr):
    """A Gaussian kernel matrix of unit vectors, by persistent programs that use tensor descriptors."""
    across = n // BN
    for tile in range(tl.program_id(0), n // BM * across, tl.num_programs(0)):
        acc = tl.zeros((BM, BN), tl.float32)
        for k in range(0, depth, 64):
            acc = tl.dot(left.load([tile // across * BM, k]), right.load([tile % across * BN, k]).T, acc)
        out.store([tile // across * BM, tile % across * BN], tl.exp(acc / depth - 1).to(tl.float16))
