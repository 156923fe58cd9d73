"""The first batch held out for first-sight accuracy."""

from harness.describe import REAL, Argument, Batch, Input, Struct, TensorMap, bf16, cover, f32, u8, u32

M = 1 << 20


def numerics(b: Batch) -> None:
    for elem, n, count, forms in (
        ("float", 8, 40000, ((0, 1), (1, 1))),
        ("double", 10, 200003, ((0, 1), (1, 1), (1, 8))),
    ):
        for interleaved, blocks in forms:
            args: list[Argument] = [*[REAL[elem](n * n * count)] * 2, count]
            b.over(
                "cholesky", count, 128, args, count, ELEM=elem, N=n, INTERLEAVED=interleaved, BLOCKS=blocks
            )
    table = {"coefficients": Input("real", 5, 1)}
    for n, slab in ((320, 80), (96, 12)):
        for tiled, height in ((0, 8), (1, 4), (1, 16)):
            args = [*[f32((n + 8) ** 3)] * 4, n, slab]
            b.over("seismic", (n, n, n // slab), (32, height), args, n, constants=table, TILED=tiled)
    for elem, size, options, steps in (("float", 4, 4000, 512), ("double", 8, 200, 1000)):
        for threads in (32, 128, 512):
            args = [REAL[elem](options), REAL[elem](options), steps, 0.01, 0.5, 0.4999]
            b.cuda("binomial", options, threads, args, options, smem=3 * size * (steps + 1), ELEM=elem)
    for m, n, depth in ((4096, 4096, 2048), (768, 1088, 640)):
        for warps in (2, 4, 6):
            if m % (32 * warps) == 0:
                args = [u8(m * depth), u8(n * depth), u8(m * n), n, depth]
                b.cuda("dense_int8", (n // 64, m // (32 * warps)), 32 * warps, args, m, WARPS=warps)
    for vectors, length in ((1024, 32768), (96, 16384)):
        for size, threads in ((2, 512), (4, 256), (8, 128)):
            args = [f32(vectors * length), f32(vectors * length), length // 4 // size]
            b.cuda(
                "cluster_unit", vectors * size, threads, args, vectors, smem=4 * length // size, cluster=size
            )


def images_and_signals(b: Batch) -> None:
    for width, height, radius in ((1920, 1080, 4), (801, 601, 2)):
        for fast, block in ((0, (16, 16)), (1, (16, 16)), (1, (64, 1))):
            args: list[Argument] = [u32(width * height), u32(width * height), width, height, radius, 0.0001]
            b.over("bilateral", (width, height), block, args, width, FAST=fast)
    for count, length in ((6000, 4096), (900, 2048)):
        for pad, threads in ((0, 256), (1, 256), (1, 1024)):
            args = [f32(count * length), f32(count * length), length]
            b.cuda("haar", count, threads, args, count, smem=4 * (length + length // 32), PAD=pad)
    for width, height in ((8192, 4096), (1600, 1216)):
        tiles = width // 64 * (height // 32)
        for stages, blocks in ((1, tiles), (1, 132), (4, 132), (2, 528)):
            args = [TensorMap("f32", (width + 4, height + 2), (68, 34)), f32(width * height), width, tiles]
            b.cuda("tma_dilate", blocks, 288, args, width, STAGES=stages)


def integers(b: Batch) -> None:
    for vertices, edges, targets in ((M, 8 * M, "uniform"), (50000, 600001, "skewed")):
        graph = Struct(
            [
                Input("sorted", edges, vertices),
                Input(targets, edges, vertices),
                Input("bytes", edges, 200),
                edges,
            ]
        )
        for filtered, blocks in ((0, cover(edges, 256)), (1, cover(edges, 256)), (1, 264)):
            args: list[Argument] = [graph, Input("uniform", vertices, 500), u32(vertices)]
            b.cuda("relax_edges", blocks, 256, args, edges, FILTER=filtered)
    for n in (2304 * 4000, 2304 * 150):
        for threads, items in ((256, 9), (64, 12), (128, 18)):
            b.cuda(
                "merge_tiles",
                n // (threads * items),
                threads,
                [Input("uniform", n, 1 << 30), u32(n)],
                n,
                THREADS=threads,
                ITEMS=items,
            )
    key = {"key": Input("uniform", 12, 2147483647)}
    for chunks, rounds in ((2 * M, 20), (100001, 8)):
        for vector, threads in ((0, 256), (1, 256), (1, 1024)):
            args = [u32(16 * chunks), u32(16 * chunks), chunks, rounds]
            b.over("chacha", chunks, threads, args, chunks, constants=key, VECTOR=vector)
    for first, n in ((10**10, 2 * M), (1, 100000)):
        for skip, blocks, threads in ((0, 1056, 256), (1, 1056, 256), (1, 200, 96)):
            b.cuda("collatz", blocks, threads, [u32(64), first, n], n, SKIP=skip)


def triton_layers(b: Batch) -> None:
    for rows, cols, block in ((8192, 5120, 8192), (2048, 1024, 1024)):
        for programs, warps in ((132, 8), (528, 8), (528, 4)):
            x = bf16(rows * cols)
            args: list[Argument] = [x, x, bf16(cols), x, f32(programs * cols), rows, cols]
            b.triton("rmsnorm_backward", programs, args, rows, warps=warps, BLOCK=block)
    for count, n, depth in ((16, 1024, 1024), (24, 256, 128)):
        for bm, bn, warps in ((32, 64, 2), (64, 64, 4), (128, 128, 8)):
            args = [f32(count * n * depth), f32(count * n * depth), f32(n), f32(count * n * n), n, depth]
            b.triton("batched_gelu", (n // bm, n // bn, count), args, n, warps=warps, BM=bm, BN=bn, BK=32)
    for n in (25000000, 1200007):
        for block, warps in ((64, 2), (512, 4), (4096, 4)):
            b.triton(
                "adam",
                cover(n, block),
                [f32(n), bf16(n), f32(n), f32(n), n, 1e-6],
                n,
                warps=warps,
                BLOCK=block,
            )
    for tokens, experts in ((131072, 256), (20000, 64)):
        for rows, warps in ((1, 1), (8, 4), (64, 4)):
            args = [f32(tokens * experts), u32(4 * tokens), tokens]
            b.triton(
                "route_experts", cover(tokens, rows), args, tokens, warps=warps, ROWS=rows, EXPERTS=experts
            )


def describe(b: Batch) -> None:
    numerics(b)
    images_and_signals(b)
    integers(b)
    triton_layers(b)
