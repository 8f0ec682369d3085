"""Running one job for each clip: here, on several cores, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from adsme_tf.errors import AdsmeError, WriteError

Outcome = TypeVar("Outcome")
Task = tuple[Any, ...]  # a job's arguments; the first is the clip
_THREAD_LIMITS = ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_IDLE_S = 20  # after which a worker ends, so that none outlives a killed run


def in_parallel(
    job: Callable[..., Outcome], tasks: Sequence[Task], jobs: int = 1, scheduler: str | None = None
) -> Iterator[tuple[int, Outcome | AdsmeError]]:
    """Each task's index and outcome, as they finish. A failure is an outcome, so that it stops no other task; but
    a `WriteError` stops them all.

    `jobs` is a number of processes, or 0 for one on each core.
    """
    check_jobs(jobs)
    if scheduler:
        return _on_cluster(job, tasks, scheduler)
    if jobs != 1 and len(tasks) > 1:
        return _on_cores(job, tasks, jobs)
    return ((index, _attempt(job, task)) for index, task in enumerate(tasks))


def check_jobs(jobs: int) -> None:
    if jobs < 0:
        raise AdsmeError(f"jobs must be 0 (one for each core) or more, not {jobs}")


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


def _attempt(job: Callable[..., Outcome], task: Task) -> Outcome | AdsmeError:
    try:
        return job(*task)
    except WriteError:
        raise
    except AdsmeError as error:
        return error
    except OSError as error:
        return AdsmeError(f"{error.filename or task[0].path}: {error.strerror or error}")
    except Exception as error:
        return AdsmeError(f"{task[0].path}: failed in a way that should be reported as a fault ({error!r})")


def _lost(task: Task) -> AdsmeError:
    return AdsmeError(f"{task[0].path}: every worker that took it died; it may need more memory")


def _on_cores(
    job: Callable[..., Outcome], tasks: Sequence[Task], jobs: int
) -> Iterator[tuple[int, Outcome | AdsmeError]]:
    """Each worker is a pool of its own, since one death breaks a whole pool."""
    from joblib.externals import loky

    jobs = min(jobs or loky.cpu_count(), len(tasks))
    threads = str(max(1, loky.cpu_count() // jobs))
    limits = {name: os.environ.get(name, threads) for name in _THREAD_LIMITS}
    workers: list[Any] = []
    idle: SimpleQueue[Any] = SimpleQueue()
    stopped = False

    def hire() -> Any:
        workers.append(worker := loky.ProcessPoolExecutor(1, timeout=_IDLE_S, env=limits))
        return worker

    def run(task: Task) -> Outcome | AdsmeError:
        worker = idle.get()
        try:
            for _ in range(2):
                try:
                    return worker.submit(_attempt, job, task).result()
                except BrokenExecutor:
                    if stopped:
                        break
                    worker = hire()
            return _lost(task)
        finally:
            idle.put(worker)

    for _ in range(jobs):
        idle.put(hire())
    feeders = ThreadPoolExecutor(jobs)
    try:
        futures = {feeders.submit(run, task): index for index, task in enumerate(tasks)}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    finally:
        stopped = True
        feeders.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.shutdown(kill_workers=True)


def _on_cluster(
    job: Callable[..., Outcome], tasks: Sequence[Task], address: str
) -> Iterator[tuple[int, Outcome | AdsmeError]]:
    """The scheduler hands a lost worker's tasks to the others."""
    try:
        import distributed
    except ImportError:
        raise AdsmeError("--scheduler needs Dask: install this package with the extra [cluster]") from None
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AdsmeError(f"{address}: no Dask scheduler answers there ({error})") from None
    with client:
        futures = {client.submit(_attempt, job, task, pure=False): index for index, task in enumerate(tasks)}
        for future in distributed.as_completed(futures, loop=client.loop):
            index = futures.pop(future)
            try:
                yield index, future.result()
            except WriteError:
                raise
            except distributed.KilledWorker:
                yield index, _lost(tasks[index])
            except Exception as error:
                yield index, AdsmeError(f"{tasks[index][0].path}: the cluster could not run it ({error!r})")
