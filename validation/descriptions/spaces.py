"""Whole tuning spaces, a sweep of ILP against warps, and pairs of kernels to fuse."""

from itertools import product

from harness.describe import Argument, Batch, f32, u32


def tuning_spaces(b: Batch) -> None:
    n = 1536
    for tm, tn, bk, (x, y) in product(
        (1, 2, 4, 8), (2, 4, 8), (8, 16), ((8, 8), (16, 8), (8, 16), (16, 16), (32, 8))
    ):
        smem = 4 * bk * (y * tm + 4 + x * tn)
        b.over(
            "tuned_gemm",
            (n // tn, n // tm),
            (x, y),
            [*[f32(n * n)] * 3, n],
            n,
            smem=smem,
            TM=tm,
            TN=tn,
            BK=bk,
        )
    n = 4096
    blocks = ((8, 8), (16, 4), (16, 16), (32, 1), (32, 4), (32, 16), (64, 4), (128, 1), (256, 2))
    for rows, cols, block in product((1, 2, 4, 8), (1, 2, 4), blocks):
        b.over(
            "tuned_stencil",
            (n // cols, n // rows),
            block,
            [f32((n + 4) ** 2), f32(n * n), n],
            n,
            ROWS=rows,
            COLS=cols,
        )
    rows, cols = 1200, 5000
    shapes = ((32, 1), (32, 4), (32, 16), (64, 2), (128, 1), (128, 4), (256, 1), (512, 1), (1024, 1))
    for vector, unroll, (x, y) in product((1, 2, 4), (1, 2, 4, 8), shapes):
        b.cuda(
            "tuned_norms",
            rows // y,
            (x, y),
            [f32(rows * cols), f32(rows), cols],
            cols,
            VECTOR=vector,
            UNROLL=unroll,
        )


def ilp_against_warps(b: Batch) -> None:
    n = 3 << 21  # a multiple of 128 * ILP
    for ilp, blocks_per_sm in product((1, 2, 3, 4, 6, 8, 12, 16, 24, 32), (1, 2, 3, 4, 6, 8, 16)):
        b.cuda("ilp_sweep", 132 * blocks_per_sm, 128, [f32(4 * n), f32(4 * n), n, 64], n, ILP=ilp)


def fusion(b: Batch) -> None:
    blocks = 4096
    items = 2048 * blocks
    jobs: dict[str, list[Argument]] = {
        "scale": [f32(4 * items), f32(4 * items)],
        "orbit": [f32(blocks), f32(items)],
        "probe": [u32(1 << 22), u32(items)],
        "scramble": [u32(blocks), u32(items)],
        "energy": [f32(4 * items), f32(items)],
    }
    for job, args in jobs.items():
        b.cuda("job_alone", blocks, 256, args, JOB=job)
    for first, second in (("scale", "orbit"), ("probe", "scramble"), ("scale", "energy")):
        b.pair(f"{first}-{second}", *(f"job_alone-{list(jobs).index(job)}" for job in (first, second)))
        for threads, split in (
            (512, 64),
            (512, 128),
            (512, 256),
            (512, 384),
            (512, 448),
            (256, 128),
            (1024, 512),
        ):
            args = [*jobs[first], *jobs[second], split]
            b.cuda("jobs_fused", blocks, threads, args, (first, second), FIRST=first, SECOND=second)


def describe(b: Batch) -> None:
    tuning_spaces(b)
    ilp_against_warps(b)
    fusion(b)
