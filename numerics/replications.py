"""Runs independent replications in this process, on local cores or on a dask cluster, with the same numbers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from rateaudit.core.errors import InputError

T = TypeVar("T")

MAX_REPLICATIONS = 1_000_000
PATIENCE = 30.0
"""Seconds to wait for a scheduler, and for a cluster that has no workers."""
_WAVES = 10  # progress is reported after each


def replicate(
    task: Callable[[np.random.Generator], T],
    count: int,
    *,
    seed: int | Sequence[int],
    jobs: int = 1,
    cluster: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> list[T]:
    """Return `task(generator)` for `count` independent generators. `progress` is told how many are done.

    Replication i depends on `seed` and i alone, so a longer run extends a shorter one. `jobs=-1` uses every core.

    >>> replicate(lambda rng: int(rng.integers(100)), 3, seed=1)
    [1, 94, 42]
    """
    if not 1 <= count <= MAX_REPLICATIONS:
        raise InputError(f"replications={count}: give a number from 1 to {MAX_REPLICATIONS}.")
    if jobs == 0:
        raise InputError("jobs=0: give the number of processes, or -1 for one on each core.")
    seeds = np.random.SeedSequence(seed).spawn(count)
    results: list[T] = []
    with _runner(jobs, cluster) as (run, workers), Parallel(workers, "threading" if cluster else "loky") as parallel:
        size = -(-count // (_WAVES * workers))
        batches = [seeds[start : start + size] for start in range(0, count, size)]
        for start in range(0, len(batches), workers):
            for batch in parallel(delayed(run)(task, batch) for batch in batches[start : start + workers]):
                results += batch
            if progress:
                progress(len(results))
    return results


def _run(task: Callable[[np.random.Generator], T], seeds: Sequence[np.random.SeedSequence]) -> list[T]:
    with threadpool_limits(1):  # the last bits of a matrix product depend on the number of threads
        return [task(np.random.default_rng(seed)) for seed in seeds]


@contextmanager
def _runner(jobs: int, cluster: str | None) -> Iterator[tuple[Callable[..., Any], int]]:
    """Yield the function that runs a batch, and the number of batches that can run at once."""
    if cluster is None:
        yield _run, effective_n_jobs(jobs)
        return
    try:
        from distributed import Client, KilledWorker, wait
    except ImportError:
        raise InputError("--cluster needs dask. Install it with: pip install 'rateaudit[cluster]'") from None
    try:
        client = Client(cluster, timeout=PATIENCE / 3, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f'cluster "{cluster}": {error}. Give the address that `dask scheduler` printed.') from None

    def count_threads() -> int:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise InputError(f'cluster "{cluster}": it has no workers. Start one: dask worker {cluster}') from None
        return max(1, sum(client.nthreads().values()))

    def run_remotely(task: Callable[..., Any], seeds: Sequence[np.random.SeedSequence]) -> Any:
        # joblib's own dask backend waits for ever on an empty cluster, and runs locally on one with a single thread.
        future = client.submit(_run, task, seeds, pure=False)
        while not future.done():
            try:
                with client.as_current():
                    wait(future, timeout=PATIENCE / 10)
            except TimeoutError:
                count_threads()
        try:
            return future.result()
        except KilledWorker:
            raise InputError(f'cluster "{cluster}": a replication keeps killing its worker. See its log.') from None

    with client:
        try:
            yield run_remotely, count_threads()
        except (CancelledError, OSError):
            if client.status == "running":
                raise
            raise InputError(f'cluster "{cluster}": the scheduler went away. Restart it and run again.') from None
