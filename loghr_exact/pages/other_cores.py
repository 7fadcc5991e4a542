"""Hand parts of a long report to the processor's other cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from typing import Any, TypeAlias

Job: TypeAlias = Callable[[], Any]
"""It may be sent to another process, so it has only plain values, and shares nothing with other jobs."""
Share: TypeAlias = Callable[[Sequence[Job]], Sequence[Job]]
"""From jobs, in the order in which they will be needed, to the calls that give their results."""
_PRIORS_FOR_A_WORKER, _MOST_WORKERS = 6, 2
"""A worker takes a second or two to start, and about 150 MB."""


def alone(jobs: Sequence[Job]) -> Sequence[Job]:
    return jobs


@contextmanager
def other_cores(priors: int) -> Iterator[Share]:
    """The workers start from the last job and this process from the first, so that they meet in the middle."""
    workers = min((os.cpu_count() or 1) - 1, priors // _PRIORS_FOR_A_WORKER, _MOST_WORKERS)
    if not workers:
        yield alone
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"))

    def share(jobs: Sequence[Job]) -> Sequence[Job]:
        futures = [pool.submit(job) for job in reversed(jobs)][::-1]
        return [partial(_result, job, future) for job, future in zip(jobs, futures, strict=True)]

    try:
        for _ in range(workers):
            pool.submit(_get_ready)
        yield share
    finally:
        pool.shutdown(cancel_futures=True)


def _result(job: Job, future: Future[Any]) -> Any:
    """If no worker has begun it, it is done here."""
    return job() if future.cancel() else future.result()


def _get_ready() -> None:
    import_module(".analysis_page", __package__)
