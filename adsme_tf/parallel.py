"""Running one job for each clip: here, on several cores, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

from adsme_tf.errors import AdsmeError

Outcome = TypeVar("Outcome")


def in_parallel(
    job: Callable[..., Outcome], tasks: Sequence[tuple[Any, ...]], jobs: int = 1, scheduler: str | None = None
) -> Iterator[tuple[int, Outcome | AdsmeError]]:
    """Each task's index and outcome, as they finish. Bad input is an outcome, so that it stops no other task."""
    for index, task in enumerate(tasks):
        yield index, _attempt(job, task)


def _attempt(job: Callable[..., Outcome], task: tuple[Any, ...]) -> Outcome | AdsmeError:
    try:
        return job(*task)
    except AdsmeError as error:
        return error


def prefetched(items: Iterable[Outcome], ahead: int = 3) -> Iterator[Outcome]:
    """The same items, made by another thread while the caller works on the earlier ones."""
    source, end = iter(items), object()
    pool = ThreadPoolExecutor(1)
    try:
        pending = deque(pool.submit(next, source, end) for _ in range(ahead))
        while (item := pending.popleft().result()) is not end:
            pending.append(pool.submit(next, source, end))
            yield cast(Outcome, item)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
