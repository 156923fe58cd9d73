"""The third batch held out for first-sight accuracy."""

from harness.describe import (
    REAL,
    Argument,
    Batch,
    Input,
    Struct,
    TensorMap,
    bf16,
    f16,
    f32,
    f64,
    u8,
    u32,
    u64,
)

M = 1 << 20


def numerics(b: Batch) -> None:
    for n, depth in ((3072, 1000), (704, 260)):
        for per in (1, 2, 4):
            b.cuda(
                "syrk_tensor", (n // 16 // per,) * 2, 128, [f64(n * depth), f64(n * n), n, depth], n, PER=per
            )
    for n, width, elem in ((8 * M, 3000, "float"), (400000, 200, "double"), (2 * M, 512, "float")):
        for order in ("uniform", "sorted"):
            mesh = Struct([width, REAL[elem]((width + 1) ** 2)])
            b.over("deposit", n, 256, [Input(order, n, width * width), f32(2 * n), n, mesh], n, ELEM=elem)
    for n in (8000, 1312):
        for swizzle, threads in ((0, 128), (1, 128), (1, 1024)):
            maps = [TensorMap("f32", (n, n), (32, 32), 128 * swizzle)] * 2
            b.cuda("tma_symmetrise", (n // 32, n // 32), threads, maps, n, smem=9216, SWIZZLE=swizzle)
    centres = {"centres": Input("real", 128, 1)}
    for n in (3000000, 150000):
        for size, blocks, threads in ((2, 264, 512), (4, 1056, 128), (8, 512, 256)):
            args: list[Argument] = [Input("real", 4 * n, 1), f32(160), n]
            b.cuda("cluster_kmeans", blocks, threads, args, n, cluster=size, constants=centres)
    for n, nodes in ((50000, 256), (1500, 200)):
        for elem, threads in (("float", 128), ("double", 128), ("double", 640)):
            b.over(
                "heston_integral",
                32 * n,
                threads,
                [REAL[elem](n), REAL[elem](n), n, nodes],
                (n, elem),
                ELEM=elem,
            )


def images_and_signals(b: Batch) -> None:
    for words, height in ((512, 32768), (100, 6400)):
        for rows, block in ((1, (64, 4)), (1, (4, 32)), (8, (32, 4))):
            args: list[Argument] = [u64(words * height), u64(words * height), words, height]
            b.over("life", (words, height // rows), block, args, words, ROWS=rows)
    scene = {"spheres": Input("real", 192, 1)}
    for width, height, bounces in ((2560, 1440, 6), (641, 481, 2)):
        for block in ((8, 8), (256, 1), (32, 32)):
            b.over(
                "ray_spheres",
                (width, height),
                block,
                [f32(width * height), width, height, bounces],
                width,
                constants=scene,
            )
    for images, side, pairs in ((64, 112, 48), (8, 28, 120)):
        for run, threads in ((1, 256), (2, 96), (7, 256)):
            count = images * side * side * pairs
            args = [
                f16(2 * images * (side + 2) ** 2 * pairs),
                f16(18 * pairs),
                f16(2 * count),
                side,
                pairs,
                count // run,
            ]
            b.over("depthwise", count // run, threads, args, side, RUN=run)
    sections = {"sections": Input("real", 20, 1)}
    for channels, batches in ((65536, 64), (2048, 100)):
        for stages, threads in ((1, 128), (4, 128), (4, 32)):
            args = [*[f32(8 * batches * channels)] * 2, channels, batches]
            b.over("biquads", channels, threads, args, channels, constants=sections, STAGES=stages)


def searching_and_hashing(b: Batch) -> None:
    for size, n in ((15 * M, 4 * M), (20000, 500000)):
        for order, blocks in (("uniform", 2112), ("uniform", 132), ("sorted", 2112)):
            args: list[Argument] = [Input("sorted", size, 1 << 30), size, Input(order, n, 1 << 30), u32(n), n]
            b.cuda("lower_bound", blocks, 256, args, size)
    for vertices, degree, local in ((400000, 12, False), (20000, 24, True)):
        count = vertices * degree
        edges = Input("banded", count, degree) if local else Input("uniform", count, vertices)
        for lanes in (2, 8, 32):
            args = [Input("spread", vertices, degree), edges, u32(vertices), vertices]
            b.over("two_hops", vertices * lanes, 256, args, vertices, LANES=lanes)
    for windows, items, hop in ((100000, 8, 64), (6000, 3, 25)):
        for threads in (32, 64, 256):
            args = [Input("real", windows * hop + 32 * items, 1), f32(4 * windows), hop]
            b.over("window_ranks", 32 * windows, threads, args, windows, ITEMS=items)
    table = {"round_constants": Input("uniform", 128, 2147483647)}
    for n in (500000, 12000):
        for regs in (32, 48, 128):
            b.over("poseidon", n, 128, [u64(16 * n), u64(4 * n), n], n, constants=table, WIDTH=16, REGS=regs)


def triton_layers(b: Batch) -> None:
    for images, side, channels in ((64, 56, 256), (8, 28, 128)):
        pixels = images * side * side
        for bm, bn, warps in ((32, 64, 4), (64, 128, 4), (128, 128, 8)):
            args: list[Argument] = [
                f16(pixels * channels),
                f16(9 * channels**2),
                f16(pixels * channels),
                side,
                channels,
            ]
            b.triton("conv_implicit", (pixels // bm, channels // bn), args, side, warps=warps, BM=bm, BN=bn)
    for rows, length in ((4096, 8192), (200, 4096)):
        for block, warps in ((128, 1), (1024, 4), (4096, 8)):
            b.triton("gated_scan", rows, [*[f32(rows * length)] * 3, length], rows, warps=warps, BLOCK=block)
    for rows, cols in ((8192, 7168), (896, 2048)):
        for height, warps in ((1, 1), (16, 4), (128, 4)):
            args = [bf16(rows * cols), u8(rows * cols), f32(rows * cols // 128), cols]
            b.triton("quantise_fp8", (cols // 128, rows // height), args, rows, warps=warps, ROWS=height)
    for lengths, rows, mean, n in (("ragged", 256, 24, 2048), ("spread", 60, 6, 512)):
        pattern = [Input(lengths, rows, mean), Input("uniform", rows * mean, rows)]
        for bn, stages in ((32, 3), (128, 1), (128, 4)):
            args = [*pattern, bf16(rows * mean * 4096), bf16(rows * 64 * n), bf16(rows * 64 * n), n]
            b.triton("block_sparse", (rows, n // bn), args, rows, stages=stages, BN=bn)


def describe(b: Batch) -> None:
    numerics(b)
    images_and_signals(b)
    searching_and_hashing(b)
    triton_layers(b)
