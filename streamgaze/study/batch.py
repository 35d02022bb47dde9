"""Sharing many runs out over cores or a cluster."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from streamgaze.errors import StreamgazeError, require_extra
from streamgaze.study.outcome import Outcome

# Below this many bytes in all, starting workers takes longer than the work.
_WORTH_SHARING_BYTES = 24 << 20


def _guarded(job: Callable[[list[Path]], Outcome], run: list[Path]) -> Outcome:
    """Whatever one file sets off, the hours spent on the others are not lost."""
    try:
        return job(run)
    except Exception as error:
        return Outcome(str(run[0]), f"{run[0]} failed with {error!r}; analyze it alone to see where")


def outcomes(
    job: Callable[[list[Path]], Outcome], runs: list[list[Path]], jobs: int | None, dask: str | None
) -> Iterator[Outcome]:
    """Each run's outcome, in order."""
    if len(runs) > 1:
        job = partial(_guarded, job)
    size = sum(path.stat().st_size for run in runs for path in run if os.path.isfile(path))
    if not dask and (len(runs) == 1 or jobs == 1 or (jobs is None and size < _WORTH_SHARING_BYTES)):
        yield from map(job, runs)
        return
    import joblib

    warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")  # that were dropped when the caller stopped
    with ExitStack() as stack:
        if dask:
            require_extra("dask", "distributed")
            from distributed import Client

            try:
                stack.enter_context(Client(dask, timeout=10))  # type: ignore[no-untyped-call,unused-ignore]
            except (OSError, ValueError) as error:
                raise StreamgazeError(
                    f"there is no Dask cluster at {dask} ({error}); give its scheduler, such as tcp://127.0.0.1:8786"
                ) from error
            stack.enter_context(joblib.parallel_config(backend="dask"))
        else:
            # The first runs here, so that what has to be compiled is compiled once.
            yield job(runs[0])
            runs = runs[1:]
        yield from joblib.Parallel(jobs or -1, return_as="generator")(joblib.delayed(job)(run) for run in runs)
