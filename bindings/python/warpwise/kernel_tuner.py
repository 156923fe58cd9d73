"""Ranks a Kernel Tuner search space by predicted time, from the arguments of `tune_kernel`.

ranking = warpwise.kernel_tuner.rank("add", source, size, arguments, tune_params, gpu="h100-sxm")
kernel_tuner.tune_kernel("add", source, size, arguments, tune_params, restrictions=ranking.best(5))
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpwise._errors import InputError
from warpwise._gpu import GpuLike, as_gpu
from warpwise._jobs import predict
from warpwise._kernel import Kernel, is_source_text
from warpwise._optional import require
from warpwise._progress import Progress
from warpwise._results import Result
from warpwise._sweep import each, sweep
from warpwise._tables import rows_html

__all__ = ["Ranking", "rank"]


@dataclass(frozen=True)
class Ranking:
    """`results` is in Kernel Tuner's form, fastest first: the parameters, and `time` in milliseconds."""

    names: list[str]
    results: list[dict[str, Any]]
    dropped: list[dict[str, Any]]
    """The configurations that do not compile or launch, each with its `reason`."""

    def best(self, count: int) -> list[str]:
        """A value for `restrictions` that leaves only the `count` fastest configurations."""
        if not isinstance(count, int) or count < 1:
            raise InputError(f"count: {count!r} is not a whole number from 1")
        choices = (
            " and ".join(f"{name} == {row[name]!r}" for name in self.names) for row in self.results[:count]
        )
        return [" or ".join(f"({choice})" for choice in choices)]

    def to_frame(self) -> Any:
        """The results as a pandas frame."""
        return require("pandas", "pandas").DataFrame(self.results)

    def _repr_html_(self) -> str:
        return rows_html(self.results)


def _predict_launch(launch: dict[str, Any], **options: Any) -> Result:
    return predict(
        Kernel(launch["text"], kernel=launch["name"]), grid=launch["grid"], block=launch["block"], **options
    )


def _ranking(names: list[str], configurations: list[dict[str, Any]], results: Sequence[Any]) -> Ranking:
    ranked, dropped = [], []
    for parameters, result in zip(configurations, results, strict=True):
        if isinstance(result, Result) and result.ok:
            ranked.append({**parameters, "time": result.time_us / 1000, "bottleneck": result.bottleneck})
        else:
            dropped.append(
                {**parameters, "reason": result.obstacle if isinstance(result, Result) else str(result)}
            )
    if not ranked:
        raise InputError(dropped[0]["reason"] if dropped else "restrictions: no configuration meets them")
    return Ranking(names, sorted(ranked, key=lambda row: row["time"]), dropped)


def rank(
    kernel_name: str,
    kernel_source: str | os.PathLike[str] | Callable[[dict[str, Any]], str],
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Sequence[Any]],
    *,
    gpu: GpuLike,
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    block_size_names: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    executor: Executor | None = None,
    progress: Progress = None,
    **options: Any,
) -> Ranking:
    """Compiles and predicts each configuration. Kernel Tuner itself lists them and prepares their source.

    The arguments that `kernel_tuner.tune_kernel` also has mean the same; `options` go to `warpwise.predict`.
    """
    util = require("kernel_tuner.util", "kernel-tuner")
    gpu, sides = as_gpu(gpu), list(block_size_names or [])
    sides += util.default_block_size_names[len(sides) :]
    space = require("kernel_tuner.searchspace", "kernel-tuner").Searchspace(
        dict(tune_params), restrictions, gpu["limits.threads_per_block"], sides
    )
    names = list(tune_params)
    configurations = [dict(zip(names, values, strict=True)) for values in space.sorted_list()]
    if not callable(kernel_source) and not is_source_text(kernel_source):
        options.setdefault("include", Path(kernel_source).resolve().parent)
    launches = []
    for parameters in configurations:
        block, grid = util.setup_block_and_grid(
            problem_size, (grid_div_x, grid_div_y, grid_div_z), parameters, sides
        )
        text = util.get_kernel_string(kernel_source, parameters)
        name, text = util.prepare_kernel_string(
            kernel_name, text, parameters, grid, block, sides, "CUDA", defines
        )
        launches.append({"name": name, "text": text, "grid": grid, "block": block})
    swept = sweep(
        _predict_launch,
        each(launches),
        gpu=gpu,
        args=list(arguments),
        executor=executor,
        progress=progress,
        keep_errors=True,
        **options,
    )
    return _ranking(names, configurations, swept.results.tolist())
