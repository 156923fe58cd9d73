import triton
import triton.language as tl


@triton.jit
def conv_implicit(x, weights, out, side, channels, BM: tl.constexpr, BN: tl.constexpr):
    """A 3 x 3 convolution on channels-last images as a matrix product, with masked borders."""
    pixel = tl.program_id(0) * BM + tl.arange(0, BM)
    filters = tl.program_id(1) * BN + tl.arange(0, BN)
    acc = tl.zeros((BM, BN), tl.float32)
    for step in range(9 * (channels // 32)):
        dy = step % 9 // 3 - 1
        dx = step % 3 - 1
        c = step // 9 * 32 + tl.arange(0, 32)
        row = pixel // side % side + dy
        col = pixel % side + dx
        inside = (row >= 0) & (row < side) & (col >= 0) & (col < side)
        patch = tl.load(x + (pixel + dy * side + dx)[:, None] * channels + c[None, :], inside[:, None], 0.0)
        acc = tl.dot(
            patch, tl.load(weights + (step % 9 * channels + c)[:, None] * channels + filters[None, :]), acc
        )
    tl.store(out + pixel[:, None] * channels + filters[None, :], tl.maximum(acc, 0.0).to(tl.float16))


@triton.jit
def compose(gate_a, value_a, gate_b, value_b):
    return gate_a * gate_b, value_a * gate_b + value_b


@triton.jit
def gated_scan(gates, values, out, length, BLOCK: tl.constexpr):
    """The recurrence of state-space models, h = gate * h + value, by an associative scan of each chunk."""
    carry = 0.0
    i = tl.arange(0, BLOCK)
    for first in range(0, length, BLOCK):
        at = tl.program_id(0) * length + first + i
        gate, value = tl.associative_scan((tl.load(gates + at), tl.load(values + at)), 0, compose)
        state = gate * carry + value
        tl.store(out + at, state)
        carry = tl.sum(tl.where(i == BLOCK - 1, state, 0.0), 0)


@triton.jit
def quantise_fp8(x, out, scales, cols, ROWS: tl.constexpr):
    """Eight-bit floats, with a scale for every 128 columns of a row."""
    row = tl.program_id(1) * ROWS + tl.arange(0, ROWS)
    at = row[:, None] * cols + (tl.program_id(0) * 128 + tl.arange(0, 128))[None, :]
    v = tl.load(x + at).to(tl.float32)
    scale = tl.maximum(tl.max(tl.abs(v), 1), 1e-6) / 448
    tl.store(out + at, (v / scale[:, None]).to(tl.float8e4nv).to(tl.int8, bitcast=True))
    tl.store(scales + row * tl.num_programs(0) + tl.program_id(0), scale)


@triton.jit
def block_sparse(starts, columns, blocks, dense, out, n, BN: tl.constexpr):
    """A matrix of 64 x 64 blocks in CSR form times a dense one; rows of blocks differ in length."""
    i = tl.arange(0, 64)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    acc = tl.zeros((64, BN), tl.float32)
    for j in range(tl.load(starts + tl.program_id(0)), tl.load(starts + tl.program_id(0) + 1)):
        block = tl.load(blocks + j * 4096 + i[:, None] * 64 + i[None, :])
        acc = tl.dot(
            block, tl.load(dense + (tl.load(columns + j) * 64 + i)[:, None] * n + cols[None, :]), acc
        )
    tl.store(out + (tl.program_id(0) * 64 + i)[:, None] * n + cols[None, :], acc.to(tl.bfloat16))
