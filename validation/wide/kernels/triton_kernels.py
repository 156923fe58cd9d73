import triton
import triton.language as tl


@triton.jit
def layernorm(x, weight, bias, out, cols, eps, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    inside = col < cols
    at = tl.program_id(0) * cols + col
    v = tl.load(x + at, inside, other=0.0).to(tl.float32)
    centred = tl.where(inside, v - tl.sum(v, 0) / cols, 0.0)
    scale = 1 / tl.sqrt(tl.sum(centred * centred, 0) / cols + eps)
    tl.store(out + at, centred * scale * tl.load(weight + col, inside) + tl.load(bias + col, inside), inside)


@triton.jit
def attention(
    q, k, v, out, length, scale, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr, CAUSAL: tl.constexpr
):
    head = tl.program_id(1) * length * D
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    dims = tl.arange(0, D)
    queries = tl.load(q + head + rows[:, None] * D + dims[None, :])
    peak = tl.full((BM,), float("-inf"), tl.float32)
    total = tl.zeros((BM,), tl.float32)
    acc = tl.zeros((BM, D), tl.float32)
    end = (tl.program_id(0) + 1) * BM if CAUSAL else length
    for first in range(0, end, BN):
        cols = first + tl.arange(0, BN)
        scores = tl.dot(queries, tl.load(k + head + cols[None, :] * D + dims[:, None])) * scale
        if CAUSAL:
            scores = tl.where(rows[:, None] >= cols[None, :], scores, -1e6)
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - higher[:, None])
        fade = tl.exp2(peak - higher)
        total = total * fade + tl.sum(weights, 1)
        values = tl.load(v + head + cols[:, None] * D + dims[None, :])
        acc = tl.dot(weights.to(tl.float16), values, acc * fade[:, None])
        peak = higher
    tl.store(out + head + rows[:, None] * D + dims[None, :], (acc / total[:, None]).to(tl.float16))


@triton.jit
def grouped_matmul(
    a, b, c, m, n, depth, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, GROUP: tl.constexpr
):
    """Tiles are visited in groups of GROUP rows, so that neighbours share operands in L2."""
    per_group = GROUP * tl.cdiv(n, BN)
    top = tl.program_id(0) // per_group * GROUP
    height = min(tl.cdiv(m, BM) - top, GROUP)
    rows = (top + tl.program_id(0) % per_group % height) * BM + tl.arange(0, BM)
    cols = tl.program_id(0) % per_group // height * BN + tl.arange(0, BN)
    ks = tl.arange(0, BK)
    left = a + (rows % m)[:, None] * depth + ks[None, :]
    right = b + ks[:, None] * n + (cols % n)[None, :]
    acc = tl.zeros((BM, BN), tl.float32)
    for k in range(0, depth, BK):
        acc = tl.dot(
            tl.load(left, ks[None, :] < depth - k, 0.0), tl.load(right, ks[:, None] < depth - k, 0.0), acc
        )
        left += BK
        right += BK * n
    tl.store(
        c + rows[:, None] * n + cols[None, :], acc.to(tl.bfloat16), (rows < m)[:, None] & (cols < n)[None, :]
    )


@triton.jit
def cross_entropy(logits, labels, losses, classes, BLOCK: tl.constexpr):
    row = logits + tl.program_id(0).to(tl.int64) * classes
    peak = float("-inf")
    total = 0.0
    for first in range(0, classes, BLOCK):
        col = first + tl.arange(0, BLOCK)
        v = tl.load(row + col, col < classes, other=float("-inf")).to(tl.float32)
        higher = tl.maximum(peak, tl.max(v, 0))
        total = total * tl.exp(peak - higher) + tl.sum(tl.exp(v - higher), 0)
        peak = higher
    chosen = tl.load(row + tl.load(labels + tl.program_id(0))).to(tl.float32)
    tl.store(losses + tl.program_id(0), peak + tl.log(total) - chosen)


@triton.jit
def rope(x, cosines, sines, out, heads, HEADS: tl.constexpr, INTERLEAVED: tl.constexpr):
    """Rotary embedding of heads of 128; a pair is two neighbours, or one element of each half."""
    token = tl.program_id(0)
    pair = tl.arange(0, 64)[None, :]
    head = (token * heads + tl.program_id(1) * HEADS + tl.arange(0, HEADS))[:, None] * 128
    first = head + (2 * pair if INTERLEAVED else pair)
    second = first + (1 if INTERLEAVED else 64)
    c = tl.load(cosines + token * 64 + pair)
    s = tl.load(sines + token * 64 + pair)
    u = tl.load(x + first)
    v = tl.load(x + second)
    tl.store(out + first, u * c - v * s)
    tl.store(out + second, u * s + v * c)


@triton.jit
def swiglu(gate, up, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gate + i, i < n).to(tl.float32)
    tl.store(out + i, g * tl.sigmoid(g) * tl.load(up + i, i < n), i < n)


@triton.jit
def embedding_grad(tokens, grads, table, width, BLOCK: tl.constexpr):
    col = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    grad = tl.load(grads + tl.program_id(0) * width + col, col < width)
    tl.atomic_add(table + tl.load(tokens + tl.program_id(0)) * width + col, grad, col < width, sem="relaxed")


@triton.jit
def dropout(x, out, n, share, seed, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.where(tl.rand(seed, i) > share, tl.load(x + i, i < n) / (1 - share), 0.0), i < n)


@triton.jit
def column_sums(x, out, rows, cols, BM: tl.constexpr, BN: tl.constexpr):
    col = tl.program_id(0) * BN + tl.arange(0, BN)
    acc = tl.zeros((BM, BN), tl.float32)
    for first in range(0, rows, BM):
        row = first + tl.arange(0, BM)
        acc += tl.load(
            x + row[:, None] * cols + col[None, :], (row < rows)[:, None] & (col < cols)[None, :], 0.0
        )
    tl.store(out + col, tl.sum(acc, 0), col < cols)
