"""The second batch held out for first-sight accuracy."""

from harness.describe import Argument, Batch, Input, Struct, TensorMap, f16, f32, f64, u8, u32, u64

M = 1 << 20


def algebra(b: Batch) -> None:
    for pairs, nodes, vectors in ((2000000, 200000, 32), (150001, 10000, 16)):
        ends = [Input("sorted", pairs, nodes), Input("uniform", pairs, nodes)]
        for lanes in (1, 4, 16):
            args: list[Argument] = [*ends, *[f32(4 * nodes * vectors)] * 2, f32(pairs), pairs, vectors]
            b.over("sddmm", pairs * lanes, 256, args, pairs, LANES=lanes)
    for systems, n in ((131072, 128), (9001, 40)):
        for interleaved, threads in ((0, 128), (1, 128), (1, 1024)):
            b.over(
                "thomas", systems, threads, [*[f64(systems * n)] * 3, systems, n], n, INTERLEAVED=interleaved
            )
    for queries, tiles in ((32768, 128), (4096, 24)):
        for groups, stages in ((1, 2), (2, 3), (4, 4)):
            args = [f16(queries * 64), f16(tiles * 8192), f32(queries), tiles]
            smem = 1024 + 8192 * groups + 16384 * stages
            b.over(
                "best_match",
                2 * queries,
                128 * groups,
                args,
                queries,
                smem=smem,
                GROUPS=groups,
                STAGES=stages,
            )


def simulation(b: Batch) -> None:
    for atoms, slots, cutoff in ((200000, 64, 4.0), (30000, 27, 0.9)):
        system = Struct([f32(4 * atoms), f32(4 * atoms), atoms, cutoff])
        for elem, threads in (("float", 64), ("float", 512), ("double", 128)):
            args: list[Argument] = [system, Input("banded", atoms * slots, slots), slots]
            b.over("lennard_jones", atoms, threads, args, (atoms, elem), ELEM=elem)
    for rings, cells, steps in ((256, 8192, 100), (30, 2048, 40)):
        for size, threads in ((2, 512), (4, 256), (8, 256)):
            args = [f32(rings * cells), f32(rings * cells), cells // size, steps]
            b.cuda("cluster_rings", rings * size, threads, args, rings, smem=8 * cells // size, cluster=size)
    for n, periods in ((300000, 60), (25000, 20)):
        for order, power in (("uniform", 1), ("uniform", 0), ("sorted", 0)):
            b.over("bond_yield", n, 128, [Input(order, n, periods), f64(n), n], n, POW=power)


def images_and_signals(b: Batch) -> None:
    for n, cosine, sine in ((6000, 0.866, 0.5), (1500, 0.05, 0.9)):
        for block in ((256, 1), (32, 8), (8, 16)):
            b.over("warp_affine", (n, n), block, [f32(n * n), f32(n * n), n, cosine, sine], n)
    basis = {"basis": Input("real", 64, 1)}
    for width, height in ((7680, 4320), (1920, 1080), (800, 600)):
        for staged in (0, 1):
            args: list[Argument] = [u8(width * height), f16(width * height), width]
            b.over("dct_blocks", (width, height), (32, 8), args, width, constants=basis, STAGED=staged)
    for frames in (60000, 1500):
        for stages, blocks in ((1, 132), (3, 264), (2, 1320)):
            b.cuda(
                "goertzel", blocks, 160, [f32(512 * frames), f32(128 * frames), frames], frames, STAGES=stages
            )


def integers(b: Batch) -> None:
    for n, threshold in ((15 * M, 500), (2 * M, 50)):
        for threads, items in ((1024, 1), (256, 4), (128, 16)):
            args: list[Argument] = [Input("uniform", n, 1000), u32(n), u64(1), threshold]
            b.over("compact", n // items, threads, args, n, THREADS=threads, ITEMS=items)
    for pairs, columns, length, caps in (
        (8192, 24, 500, (40, 56, 96)),
        (600, 4, 150, (32,)),
        (40000, 4, 150, (32,)),
    ):
        for regs in caps:
            args = [
                Input("bytes", pairs * 32 * columns, 4),
                Input("bytes", pairs * length, 4),
                u32(pairs),
                length,
            ]
            b.over("align_pairs", pairs * 32, 128, args, pairs, COLUMNS=columns, REGS=regs)
    schedule = {"schedule": Input("uniform", 44, 2147483647)}
    for n in (8 * M, 200001):
        for copies, blocks, threads in ((1, 1056, 256), (32, 1056, 256), (32, 132, 1024)):
            args = [Input("uniform", 256, 2147483647), u32(4 * n), n]
            b.cuda("aes_counter", blocks, threads, args, n, constants=schedule, COPIES=copies)
    for first, n in ((1000001, 500000), (100000001, 20000)):
        for word, threads in (("uint32_t", 64), ("uint32_t", 512), ("uint64_t", 64)):
            b.over("trial_division", n, threads, [u32(1), first, n], n, WORD=word)


def triton_layers(b: Batch) -> None:
    for queries, tokens, pool in ((1024, 1024, M // 2), (96, 512, M // 32)):
        for page, warps in ((16, 1), (16, 4), (64, 4)):
            pages = Input("uniform", queries * tokens // page, pool // page)
            args: list[Argument] = [
                f16(queries * 128),
                f16(pool * 128),
                f16(pool * 128),
                pages,
                f16(queries * 128),
                tokens // page,
            ]
            b.triton("paged_decode", queries, args, queries, warps=warps, PAGE=page)
    for m, n, depth, forms in (
        (16, 11008, 4096, ((16, 64, 1), (16, 64, 4), (16, 128, 8))),
        (1024, 4096, 4096, ((64, 64, 1), (128, 128, 1), (128, 64, 2))),
    ):
        for bm, bn, splits in forms:
            args = [f16(m * depth), u8(depth // 2 * n), f16(depth // 64 * n), f32(m * n), n, depth]
            b.triton("int4_linear", (m // bm, n // bn, splits), args, m, BM=bm, BN=bn)
    for groups, size in ((1024, 40960), (64, 19600)):
        for block, warps in ((256, 2), (2048, 8), (8192, 16)):
            b.triton(
                "group_norm",
                groups,
                [f16(groups * size), f16(groups * size), size],
                size,
                warps=warps,
                BLOCK=block,
            )
    for n, depth in ((8192, 1024), (1536, 256)):
        for bm, bn, warps, programs in ((64, 64, 4, 528), (128, 128, 4, 132), (128, 128, 8, 132)):
            maps = [TensorMap("f16", (depth, n), (64, height), 128) for height in (bm, bn)]
            args = [*maps, TensorMap("f16", (n, n), (bn, bm), 128), n, depth]
            b.triton("gram_tma", programs, args, n, warps=warps, BM=bm, BN=bn)


def describe(b: Batch) -> None:
    algebra(b)
    simulation(b)
    images_and_signals(b)
    integers(b)
    triton_layers(b)
