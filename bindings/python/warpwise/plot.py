"""Draws results with Matplotlib. Each function returns its figure, and draws on `ax` if given one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise._axes import (
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    RED,
    finish,
    labelled_bars,
    legend_beside,
    need,
    new_axes,
    plain,
)
from warpwise._errors import InputError
from warpwise._optional import require
from warpwise._results import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["accuracy", "banks", "bounds", "ilp", "occupancy", "roofline", "sectors", "stalls", "timeline"]


def occupancy(result: Record, axes: Sequence[Axes] | None = None) -> Figure:
    """The three curves of `warpwise.occupancy`, with the launch marked."""
    need(result, "sweeps", "occupancy")
    if axes is None:
        axes = new_axes(3, (10, 3.2), sharey=True)
    if len(axes) != 3:
        raise InputError(f"axes: the three curves need three, not {len(axes)}")
    launch = result.launch
    curves = [
        ("block_size", "threads", launch.threads, 1, "threads a block"),
        ("registers", "regs", launch.regs, 1, "registers a thread"),
        ("shared_memory", "smem", launch.static_smem + launch.dyn_smem, 1024, "shared memory a block (KiB)"),
    ]
    for ax, (name, key, own, unit, label) in zip(axes, curves, strict=True):
        points = result.sweeps[name]
        ax.step([p[key] / unit for p in points], [100 * p.occupancy for p in points], where="pre", color=BLUE)
        ax.plot(own / unit, 100 * result.occupancy, "o", color=RED, label="this launch", clip_on=False)
        ax.set(ylim=(0, 105), xlim=(0, None))
        figure = finish(ax, "", label, "occupancy (%)" if ax is axes[0] else "")
    axes[2].legend(frameon=False, loc="best")
    limit = " and ".join(result.limiters).replace("_", " ")
    figure.suptitle(f"{plain(result.gpu)}: {100 * result.occupancy:.3g}% occupancy, limited by {limit}")
    return figure


def roofline(*results: Record, labels: Sequence[str] | None = None, ax: Axes | None = None) -> Figure:
    """The ceilings of the first `warpwise.roofline` result, and the work that each one places under them."""
    for result in results or [None]:
        need(result, "ridge_flops_per_byte", "roofline")
    if labels is not None and len(labels) != len(results):
        raise InputError(f"labels: there are {len(labels)} for {len(results)} results")
    ax, roof = ax or new_axes(size=(8.5, 4.2)), results[0]
    intensities = [roof.ridge_flops_per_byte]
    for at, placed in enumerate(result.placement for result in results):
        if placed and placed.flops_per_byte:
            intensities.append(placed.flops_per_byte)
            name = labels[at] if labels else placed.kernel or "the work"
            rate = placed.achieved_gflops or placed.attainable_gflops
            ax.plot(
                placed.flops_per_byte,
                rate,
                MARKERS[at % 8],
                color=COLOURS[(at + 1) % 8],
                label=plain(name),
                zorder=3,
            )
    x = np.geomspace(min(*intensities, 0.25) / 2, max(intensities) * 8, 400)
    ceilings = [("datasheet", roof.peak_gflops, roof.bandwidth_gbs, "-", BLUE)]
    if roof.measured_peak_gflops and roof.measured_bandwidth_gbs:
        ceilings.append(("measured", roof.measured_peak_gflops, roof.measured_bandwidth_gbs, "--", GREY))
    lower = roof.lower_ceiling
    if lower and min(lower.peak_gflops / roof.peak_gflops, lower.bandwidth_gbs / roof.bandwidth_gbs) < 0.9:
        ceilings.append(
            (f"{lower.warps_per_sm:g} warps", lower.peak_gflops, lower.bandwidth_gbs, ":", "black")
        )
    for name, peak, bandwidth, style, colour in ceilings:
        label = f"{name}: {peak:,.0f} GFLOP/s,\n{bandwidth:,.0f} GB/s"
        ax.loglog(x, np.minimum(peak, bandwidth * x), style, color=colour, label=label)
    legend_beside(ax)
    title = f"{plain(roof.gpu)}, {roof.type}: ridge at {roof.ridge_flops_per_byte:.3g} FLOP/byte"
    return finish(ax, title, "arithmetic intensity (FLOP per byte of DRAM)", "throughput (GFLOP/s)")


def ilp(result: Record, ax: Axes | None = None) -> Figure:
    """Throughput against resident warps, with a curve for each ILP of `warpwise.ilp`."""
    need(result, "variants", "ilp")
    ax = ax or new_axes()
    for at, variant in enumerate(variant for variant in result.variants if variant.points):
        warps, shares = [p.warps_per_sm for p in variant.points], [100 * p.throughput for p in variant.points]
        label = f"ILP {variant.ilp}, {variant.regs} registers"
        ax.plot(
            warps,
            shares,
            "-" if at < 8 else "--",
            marker=MARKERS[at % 8],
            markersize=4,
            color=COLOURS[at % 8],
            label=label,
        )
    ax.set(xlim=(0, None), ylim=(0, None))
    legend_beside(ax)
    title = plain(f"{result.kernel} on {result.gpu}" if result.kernel else result.gpu)
    return finish(
        ax, title, "resident warps an SM", f"throughput (% of {'the best' if result.kernel else 'peak'})"
    )


def banks(result: Record, ax: Axes | None = None) -> Figure:
    """Each lane against its bank, from `warpwise.banks`. Lanes in conflict are crosses."""
    need(result, "lanes_by_bank", "banks")
    ax = ax or new_axes(size=(6.5, 4))
    free: list[tuple[int, int]] = []
    clashing: list[tuple[int, int]] = []
    for bank, lanes in enumerate(result.lanes_by_bank):
        words = Counter(
            group
            for group, _ in {(lane // result.group_lanes, result.addresses[lane] // 4) for lane in lanes}
        )
        for lane in lanes:
            clashes = result.conflict_degree > 1 and words[lane // result.group_lanes] > 1
            (clashing if clashes else free).append((lane, bank))
    for points, marker, colour, label in (
        (free, "o", BLUE, "no conflict"),
        (clashing, "X", RED, "in conflict"),
    ):
        if points:
            ax.plot(*zip(*points, strict=True), marker, color=colour, markersize=5, label=label)
    ax.set(ylim=(-1, result.bank_count), yticks=range(0, result.bank_count, 4))
    legend_beside(ax)
    return finish(ax, f"Wavefronts: {result.wavefronts} (ideal {result.ideal_wavefronts})", "lane", "bank")


def sectors(result: Record, ax: Axes | None = None) -> Figure:
    """Each lane against the transaction that serves it, from `warpwise.coalesce`."""
    need(result, "segments", "coalesce")
    ax = ax or new_axes(size=(6.5, 4))
    rows, lanes = range(len(result.segments)), len(result.addresses)
    ax.barh(rows[::2], lanes + 1, height=1, left=-1, color="#eeeeee")
    for row, segment in enumerate(result.segments):
        ax.plot(segment.lanes, [row] * len(segment.lanes), "o", color=BLUE, markersize=5)
    ticks = rows[:: max(1, -(-len(rows) // 12))]
    ax.set_yticks(ticks, [str(result.segments[row].address) for row in ticks])
    ax.set_xlim(-1, lanes)
    title = f"Transactions: {result.transactions}, {result.efficiency:.0%} of their bytes used"
    return finish(ax, title, "lane", "first address of the transaction (bytes)", "x")


def bounds(result: Record, ax: Axes | None = None, most: int = 8) -> Figure:
    """The time that each limit alone would allow, from `warpwise.predict`."""
    need(result, "bottleneck", "predict")
    ax = ax or new_axes(size=(7, 3.6))
    labelled_bars(
        ax, dict(sorted(result.bounds_us.items(), key=lambda item: -item[1])[:most]), result.bottleneck
    )
    title = f"{plain(result.kernel)} on {plain(result.gpu)}: {result.time_us:,.1f} µs"
    title += f", bound by {result.bottleneck.replace('_', ' ')}"
    return finish(ax, title, "time if only this limited the launch (µs)", "bound", "x")


def stalls(result: Record, ax: Axes | None = None) -> Figure:
    """Where a warp's cycles go, from `warpwise.simulate`. The names are Nsight Compute's."""
    need(result, "warp_cycles_per_instruction", "simulate")
    ax, cycles = ax or new_axes(size=(7, 3.6)), result.warp_cycles_per_instruction
    shown = {name: cycles[name] for name in sorted(cycles, key=cycles.get, reverse=True)}
    shown = {name: value for name, value in shown.items() if value >= 0.002 * sum(cycles.values())}
    labelled_bars(ax, shown, next(iter(shown)))
    title = f"{plain(result.kernel)} on {plain(result.gpu)}: {result.time_us:,.1f} µs"
    return finish(ax, title, "cycles of a warp for each instruction", "state", "x")


def timeline(
    trace: Record, ax: Axes | None = None, *, warps: int = 16, until_us: float | None = None
) -> Figure:
    """The states of the first warps of one SM over time, from `warpwise.timeline`."""
    need(trace, "traceEvents", "timeline")
    spans = [e for e in trace.traceEvents if e["ph"] == "X" and (until_us is None or e["ts"] < until_us)]
    if not spans:
        raise InputError("until_us: the trace has nothing before it")
    sm = min(span["pid"] for span in spans)
    rows = {slot: row for row, slot in enumerate(sorted({s["tid"] for s in spans if s["pid"] == sm})[:warps])}
    spans = [span for span in spans if span["pid"] == sm and span["tid"] in rows]
    totals: Counter[str] = Counter()
    for span in spans:
        totals[span["name"]] += span["dur"]
    waits = [name for name, _ in totals.most_common() if name != "issuing"][:5]
    colours = {"issuing": "black", **dict(zip(waits, COLOURS, strict=False)), "other": "#bbbbbb"}
    ax = ax or new_axes(size=(9, 4))
    for state, colour in colours.items():
        own = [span for span in spans if (span["name"] if span["name"] in colours else "other") == state]
        boxes = [
            [
                (s["ts"] + dx * s["dur"], rows[s["tid"]] + dy)
                for dx, dy in ((0, -0.4), (1, -0.4), (1, 0.4), (0, 0.4))
            ]
            for s in own
        ]
        if boxes:
            shapes = require("matplotlib.collections", "plots").PolyCollection
            ax.add_collection(shapes(boxes, facecolor=colour, linewidth=0, label=state.replace("_", " ")))
    end = until_us or max(span["ts"] + span["dur"] for span in spans)
    ax.set(xlim=(min(span["ts"] for span in spans), end), ylim=(len(rows) - 0.5, -0.5))
    ax.set_yticks(range(0, len(rows), max(1, len(rows) // 8)))
    legend_beside(ax)
    return finish(ax, "What each warp waits for", "time (µs)", "warp", None)


def accuracy(result: Record, ax: Axes | None = None) -> Figure:
    """Predicted against measured time, from `warpwise.validate`; the engine too, if it ran."""
    need(result, "overall", "validate")
    launches = [launch for launch in result.launches if launch.get("time_us") and launch.get("measured_us")]
    if not launches:
        raise InputError("result: no launch was predicted, so there is nothing to draw")
    series: dict[str, list[Any]] = {
        "model": [(each.measured_us, each.time_us) for each in launches],
        "engine": [
            (each.measured_us, each.engine.time_us)
            for each in launches
            if "time_us" in each.get("engine", {})
        ],
    }
    ax = ax or new_axes(size=(5.5, 5))
    times = np.array(series["model"] + series["engine"])
    ends = np.array([times.min() / 1.5, times.max() * 1.5])
    ax.fill_between(ends, ends * 0.9, ends * 1.1, color="#cfcfcf", linewidth=0, label="within 10%")
    for (name, pairs), marker, colour in zip(series.items(), "ox", (BLUE, RED), strict=True):
        if pairs:
            measured, predicted = np.array(pairs).T
            label = f"{name}: mean error {np.mean(np.abs(predicted / measured - 1)):.1%}"
            ax.loglog(measured, predicted, marker, color=colour, markersize=5, fillstyle="none", label=label)
    ax.set(xlim=tuple(ends), ylim=tuple(ends))
    ax.legend(frameon=False, loc="upper left")
    title = f"{len(launches)} launches on {plain(', '.join(summary.gpu for summary in result.overall))}"
    return finish(ax, title, "measured time (µs)", "predicted time (µs)")
