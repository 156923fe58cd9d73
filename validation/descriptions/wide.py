"""The development batch: kernels from many fields, each in naive and tuned forms."""

from harness.describe import (
    REAL,
    Argument,
    Batch,
    Input,
    Struct,
    TensorMap,
    bf16,
    cover,
    f16,
    f32,
    u8,
    u32,
    u64,
)

M = 1 << 20


def linear_algebra(b: Batch) -> None:
    for rows, cols in ((16384, 4096), (3001, 1500), (512, 32768)):
        for style in (0, 1, 2):
            args: list[Argument] = [f32(rows * cols), f32(cols), f32(rows), rows, cols]
            b.over("gemv", rows * (32 if style else 1), 128, args, (rows, cols), STYLE=style)
    for lengths, n, mean, elem in (
        ("spread", 500000, 16, "float"),
        ("ragged", 200000, 40, "double"),
        ("spread", 30011, 8, "float"),
    ):
        cols_of = Input("uniform", n * mean, n) if lengths == "ragged" else Input("banded", n * mean, mean)
        for lanes in (1, 8, 32):
            args = [Input(lengths, n, mean), cols_of, REAL[elem](n * mean), REAL[elem](n), REAL[elem](n), n]
            b.over("spmv_csr", n * lanes, 256, args, n, ELEM=elem, LANES=lanes)
    for elem, n, forms in (
        ("float", 2048, ((2, 1), (4, 1), (8, 2), (8, 3))),
        ("float", 640, ((2, 1), (4, 1), (8, 2))),
        ("double", 1536, ((2, 1), (4, 1))),
    ):
        for per, blocks in forms:
            args = [*[REAL[elem](n * n)] * 3, n]
            b.over("gemm_regs", (n // per, n // per), (16, 16), args, n, ELEM=elem, PER=per, BLOCKS=blocks)
    for blocks, reduce in ((66, 1), (264, 1), (1056, 1), (1100, 1), (1056, 0), (16384, 1)):
        b.cuda(
            "dot",
            blocks,
            256,
            [f32(24 * M), f32(24 * M), f32(1), 24 * M],
            24 * M,
            ELEM="float",
            REDUCE=reduce,
        )
    for reduce in (0, 1):
        b.cuda("dot", 528, 256, [*[REAL["double"](700001)] * 3, 700001], 700001, ELEM="double", REDUCE=reduce)


def tensor_cores(b: Batch) -> None:
    for n in (512, 1472, 3072):
        for pad in (-1, 0, 8):
            b.cuda("gemm_wmma", (n // 64, n // 64), 128, [f16(n * n), f16(n * n), f32(n * n), n], n, PAD=pad)
    for n, depth in ((4096, 4096), (1280, 512)):
        for stages, swizzle in ((2, 1), (3, 1), (4, 1), (3, 0)):
            args: list[Argument] = [f16(n * depth), f16(n * depth), f32(n * n), n, depth]
            b.cuda(
                "gemm_mma",
                (n // 128, n // 128),
                256,
                args,
                n,
                smem=stages * 32768,
                STAGES=stages,
                SWIZZLE=swizzle,
            )
    for n, depth in ((4096, 4096), (2048, 512)):
        for bn, stages, grid in ((128, 2, 0), (128, 3, 0), (128, 5, 132), (256, 4, 0), (256, 4, 132)):
            maps = [TensorMap("f16", (depth, n), (64, height), 128) for height in (128, bn)]
            blocks, smem = grid or n // 128 * (n // bn), stages * (128 + bn) * 128 + 1024
            b.cuda(
                "gemm_wgmma", blocks, 288, [*maps, f32(n * n), n, depth], n, smem=smem, BN=bn, STAGES=stages
            )


def simulation(b: Batch) -> None:
    for elem, n in (("float", 384), ("double", 257), ("float", 100)):
        for depth, block in ((1, (32, 4, 2)), (1, (8, 8, 8)), (16, (64, 4, 1))):
            args: list[Argument] = [REAL[elem](n**3), REAL[elem](n**3), n, 0.1]
            b.over("heat3d", (n, n, cover(n - 2, depth)), block, args, n, ELEM=elem, DEPTH=depth)
    for n in (4096, 32768):
        for tiled, exact, size in ((0, 0, 128), (1, 1, 128), (1, 0, 128), (1, 0, 1024)):
            b.over(
                "nbody",
                n,
                size,
                [f32(4 * n), f32(4 * n), n],
                n,
                smem=tiled * 16 * size,
                TILED=tiled,
                EXACT=exact,
            )
    for n in (250000, 1500001, 8 * M):
        for soa, size in ((0, 256), (1, 256), (1, 32)):
            b.over("drift", n, size, [Struct([n, 0.001, f32(16 * n), 0.1])], n, SOA=soa)
    for elem, width, height in (("float", 4096, 2048), ("double", 1500, 1100), ("float", 600, 400)):
        for shape in ((128, 1), (8, 16)):
            args = [*[REAL[elem](9 * width * height)] * 2, width, height, 1.2]
            b.over("lattice", (width, height), shape, args, width, ELEM=elem)
    for n, steps in ((270336, 50), (20000, 200)):
        for regs in (32, 48, 64, 128):
            b.over("lorenz96", n, 128, [f32(40 * n), f32(40 * n), n, steps, 0.005], n, REGS=regs)


def images_and_signals(b: Batch) -> None:
    for width, height, radius in ((3840, 2160, 2), (1921, 1081, 5)):
        weights = {"weights": Input("real", (2 * radius + 1) ** 2, 1)}
        for tiled, (x, y) in ((0, (32, 8)), (0, (8, 8)), (1, (32, 8)), (1, (16, 16))):
            args: list[Argument] = [f32(width * height), f32(width * height), width, height]
            smem = tiled * 4 * (x + 2 * radius) * (y + 2 * radius)
            b.over(
                "convolve",
                (width, height),
                (x, y),
                args,
                width,
                smem=smem,
                constants=weights,
                RADIUS=radius,
                TILED=tiled,
            )
    for n, shades in ((4 * M, 256), (M, 4)):
        for private, blocks in ((0, 1056), (1, 1056), (1, 132), (1, 4096)):
            b.cuda("histogram", blocks, 256, [Input("bytes", n, shades), u32(256), n], n, PRIVATE=private)
    for width, height in ((7680, 4322), (1283, 722)):
        for rows, block in ((1, (32, 8)), (1, (4, 32)), (1, (32, 1)), (8, (128, 2))):
            args = [u8(width * height), u8(width * height), width, height]
            b.over("sobel", (width - 2, (height - 2) // rows), block, args, width, ROWS=rows)
    for n, count in ((1024, 8192), (256, 1000)):
        for fast, size in ((0, n // 2), (1, n // 2), (1, n // 8)):
            b.cuda("fft", count, size, [f32(2 * n * count), f32(2 * n * count)], n, N=n, FAST=fast)
    for n, taps in ((16 * M, 64), (480000, 128)):
        for per in (1, 4, 8):
            table = {"taps": Input("real", taps, 1)}
            b.over("fir", n // per, 256, [f32(n + taps), f32(n), n], n, constants=table, TAPS=taps, PER=per)
    for blocks in (100, 500, 4096):
        for pad in (0, 1, 4):
            b.cuda("smooth_rows", blocks, 128, [f32(blocks * 8192), f32(blocks * 8192), 0.9], blocks, PAD=pad)
    for elem, width, limit in (("float", 3072, 256), ("double", 999, 1000)):
        for block in ((16, 16), (128, 1), (32, 32)):
            height = width * 2 // 3
            args = [u32(width * height), width, height, -2.0, -1.0, round(3 / width, 9), limit]
            b.over("mandelbrot", (width, height), block, args, width, ELEM=elem)
    for n, bounces in ((4 * M, 96), (200003, 24)):
        for order in ("uniform", "sorted"):
            b.over("shade", n, 256, [Input(order, n, 4), f32(n), f32(n), n, bounces], n)


def sorting_and_graphs(b: Batch) -> None:
    for n, bits in ((16 * M, 32), (M // 4, 16)):
        for threads, items in ((256, 4), (128, 8), (64, 16)):
            b.cuda("radix_tiles", n // 1024, threads, [u32(n), u32(n), bits], n, THREADS=threads, ITEMS=items)
    for rows, cols in ((4096, 8192), (100, 30001)):
        for threads, items, staged in ((128, 16, 0), (128, 16, 1), (512, 4, 1)):
            args: list[Argument] = [f32(rows * cols), f32(rows * cols), cols]
            b.cuda("scan_rows", rows, threads, args, rows, THREADS=threads, ITEMS=items, STAGED=staged)
    for n, size in ((8 * M, 64), (8 * M, 256), (8 * M, 1024), (M // 8, 128), (M // 8, 1024)):
        b.over("bitonic", n // 2, size, [u32(n), u32(n)], smem=8 * size)
    for lengths, n, mean, levels in (("ragged", 200000, 40, 3), ("spread", M, 8, 16)):
        for lanes in (1, 4, 32):
            args = [
                Input(lengths, n, mean),
                Input("uniform", n * mean, n),
                Input("uniform", n, levels),
                u8(n),
                n,
                1,
            ]
            b.over("frontier", n * lanes, 256, args, n, LANES=lanes)
    for n, bins, clusters in ((8 * M, 32768, (1, 2, 4, 8)), (M, 4096, (2, 8))):
        for size in clusters:
            args = [Input("uniform", n, bins), u32(bins), n, bins // size]
            b.cuda(
                "cluster_bins", 120 if size < 4 else 240, 512, args, n, smem=4 * bins // size, cluster=size
            )


def finance_and_cryptography(b: Batch) -> None:
    for n in (1000003, 16 * M):
        for elem, sloppy in (("float", 0), ("float", 1), ("double", 0)):
            args: list[Argument] = [*[REAL[elem](n)] * 5, n, 0.02, 0.3]
            b.over("black_scholes", n, 256, args, (n, elem), ELEM=elem, SLOPPY=sloppy)
    for paths, steps in ((M, 64), (20000, 252)):
        for fast, blocks, size in ((0, 1056, 256), (1, 1056, 256), (1, 100, 128)):
            b.cuda("asian_paths", blocks, size, [f32(1), paths, steps, 0.0001, 0.01], paths, FAST=fast)
    keys = {"round_keys": Input("uniform", 64, 2147483647)}
    for n, chunks in ((M, 2), (10000, 16)):
        for unroll, size in ((0, 256), (1, 256), (1, 64)):
            b.over(
                "sha256",
                n,
                size,
                [u32(16 * chunks * n), u32(8 * n), n, chunks],
                n,
                constants=keys,
                UNROLL=unroll,
            )
    for n, exponent in ((2 * M, 4294967290), (50000, 65537), (9000, (1 << 62) - 57)):
        for montgomery in (0, 1):
            b.over("modpow", n, 128, [u64(n), n, exponent, 4294967291], n, MONTGOMERY=montgomery)


def triton_products(b: Batch) -> None:
    for heads, length, d, causal, forms in (
        (32, 4096, 64, 0, ((64, 64, 4, 3), (128, 64, 8, 3), (128, 128, 8, 2))),
        (32, 2048, 128, 1, ((64, 64, 4, 2), (128, 64, 8, 3))),
        (12, 512, 64, 0, ((64, 64, 4, 3), (128, 64, 8, 3))),
    ):
        for bm, bn, warps, stages in forms:
            args: list[Argument] = [*[f16(heads * length * d)] * 4, length, 0.18]
            b.triton(
                "attention",
                (length // bm, heads),
                args,
                length,
                warps=warps,
                stages=stages,
                BM=bm,
                BN=bn,
                D=d,
                CAUSAL=causal,
            )
    for m, n, depth in ((8192, 6144, 4096), (1008, 1520, 784), (64, 8192, 8192)):
        for bm, bn, warps, group in ((64, 64, 4, 8), (128, 256, 8, 8), (128, 128, 4, 1)):
            args = [bf16(m * depth), bf16(depth * n), bf16(m * n), m, n, depth]
            b.triton(
                "grouped_matmul",
                cover(m, bm) * cover(n, bn),
                args,
                m,
                warps=warps,
                BM=bm,
                BN=bn,
                BK=64,
                GROUP=group,
            )


def triton_layers(b: Batch) -> None:
    for rows, cols, block, choices in (
        (16384, 4096, 4096, (2, 8, 16)),
        (4096, 768, 1024, (1, 4)),
        (3000, 1001, 1024, (4,)),
    ):
        for warps in choices:
            args: list[Argument] = [f16(rows * cols), f16(cols), f16(cols), f16(rows * cols), cols, 1e-5]
            b.triton("layernorm", rows, args, cols, warps=warps, BLOCK=block)
    for rows, classes in ((4096, 32000), (256, 50257)):
        for block, warps in ((512, 4), (4096, 4), (8192, 16)):
            args = [bf16(rows * classes), Input("uniform", rows, classes), f32(rows), classes]
            b.triton("cross_entropy", rows, args, classes, warps=warps, BLOCK=block)
    for tokens in (512, 16384):
        for heads, interleaved in ((1, 0), (16, 0), (16, 1)):
            args = [f16(tokens * 4096), f32(tokens * 64), f32(tokens * 64), f16(tokens * 4096), 32]
            b.triton(
                "rope",
                (tokens, 32 // heads),
                args,
                (tokens, interleaved),
                HEADS=heads,
                INTERLEAVED=interleaved,
            )
    for n in (256 * 11008, 4096 * 11008):
        for block, warps in ((128, 4), (1024, 4), (8192, 8)):
            b.triton("swiglu", cover(n, block), [bf16(n), bf16(n), bf16(n), n], n, warps=warps, BLOCK=block)
    for order, tokens, words, width in (("uniform", 16384, 32000, 1024), ("skewed", 8192, 1000, 768)):
        for block in (128, 1024):
            args = [Input(order, tokens, words), f32(tokens * width), f32(words * width), width]
            b.triton("embedding_grad", (tokens, cover(width, block)), args, order, BLOCK=block)
    for n in (1000001, 32 * M):
        for block in (256, 1024):
            b.triton("dropout", cover(n, block), [f16(n), f16(n), n, 0.1, 1234], n, BLOCK=block)
    for rows, cols in ((8192, 4096), (2000, 1008)):
        for bm, bn in ((32, 128), (128, 32), (256, 8)):
            b.triton(
                "column_sums", cover(cols, bn), [f32(rows * cols), f32(cols), rows, cols], rows, BM=bm, BN=bn
            )


def describe(b: Batch) -> None:
    linear_algebra(b)
    tensor_cores(b)
    simulation(b)
    images_and_signals(b)
    sorting_and_graphs(b)
    finance_and_cryptography(b)
    triton_products(b)
    triton_layers(b)
