"""Shares the points of a sweep or a search among the workers of an executor."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any

MOST_TASKS = 256  # enough to keep a cluster even, and few enough that each is worth sending


def map_ranges(
    executor: Executor,
    count: int,
    task_for: Callable[[int, int], Callable[[], list[Any]]],
    show: Callable[[float], object],
) -> list[Any]:
    """Runs `task_for(first, last)()` over ranges that cover `count` points, and joins the lists in order.

    Tasks have no effects, so an executor that loses a worker may run them again.
    """
    if not callable(getattr(executor, "submit", None)):
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}")
    if hasattr(executor, "get_executor"):  # a Dask client
        executor = executor.get_executor(pure=False)
    step = max(1, -(-count // MOST_TASKS))
    futures: list[Future[list[Any]]] = []
    try:
        for first in range(0, count, step):
            futures.append(executor.submit(task_for(first, min(first + step, count))))
        pending = set(futures)
        while pending:
            done, pending = wait(pending, timeout=0.25, return_when=FIRST_COMPLETED)
            for future in done:
                future.result()
            show(1 - len(pending) / len(futures))
        return [item for future in futures for item in future.result()]
    finally:
        for future in futures:
            future.cancel()
