import triton
import triton.language as tl


@triton.jit
def rmsnorm_backward(x, grad, weight, grad_x, grad_weight, rows, cols, BLOCK: tl.constexpr):
    """Programs stride over the rows, and each leaves its own partial gradient of the weight."""
    col = tl.arange(0, BLOCK)
    inside = col < cols
    w = tl.load(weight + col, inside, 0.0).to(tl.float32)
    partial = tl.zeros((BLOCK,), tl.float32)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        v = tl.load(x + row * cols + col, inside, 0.0).to(tl.float32)
        g = tl.load(grad + row * cols + col, inside, 0.0).to(tl.float32)
        scale = tl.rsqrt(tl.sum(v * v, 0) / cols + 1e-6)
        unit = v * scale
        tl.store(grad_x + row * cols + col, scale * (g * w - unit * tl.sum(g * w * unit, 0) / cols), inside)
        partial += g * unit
    tl.store(grad_weight + tl.program_id(0) * cols + col, partial, inside)


@triton.jit
def batched_gelu(a, b, bias, c, n, depth, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """gelu(A B^T + bias) for each matrix of a batch, in TF32."""
    rows = tl.program_id(2) * n + tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    acc = tl.zeros((BM, BN), tl.float32)
    for k in range(0, depth, BK):
        ks = k + tl.arange(0, BK)
        left = tl.load(a + rows[:, None] * depth + ks[None, :])
        right = tl.load(b + (tl.program_id(2) * n + cols)[None, :] * depth + ks[:, None])
        acc = tl.dot(left, right, acc)
    acc += tl.load(bias + cols)[None, :]
    tl.store(c + rows[:, None] * n + cols[None, :], 0.5 * acc * (1 + tl.erf(acc * 0.70710678)))


@triton.jit
def adam(weights, grads, means, squares, n, rate, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(grads + i, i < n).to(tl.float32)
    mean = 0.9 * tl.load(means + i, i < n) + 0.1 * g
    square = 0.999 * tl.load(squares + i, i < n) + 0.001 * g * g
    tl.store(weights + i, tl.load(weights + i, i < n) - rate * mean / (tl.sqrt(square) + 1e-8), i < n)
    tl.store(means + i, mean, i < n)
    tl.store(squares + i, square, i < n)


@triton.jit
def route_experts(scores, choices, tokens, ROWS: tl.constexpr, EXPERTS: tl.constexpr):
    """The four best experts of each token, by repeated argmax."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    expert = tl.arange(0, EXPERTS)[None, :]
    v = tl.load(scores + row[:, None] * EXPERTS + expert, row[:, None] < tokens, 0.0)
    for rank in tl.static_range(4):
        best = tl.argmax(v, 1)
        tl.store(choices + row * 4 + rank, best, row < tokens)
        v = tl.where(expert == best[:, None], -1.0, v)
