"""Many runs: finding their files, and sharing them out over cores or a cluster."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from streamgaze.errors import StreamgazeError, require_extra
from streamgaze.study.outcome import Outcome

SUFFIXES = (".asc", ".csv", ".tsv", ".txt", ".xdf")
# Below this many bytes in all, starting workers takes longer than the work.
_WORTH_SHARING_BYTES = 24 << 20


def _is_recording(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    # BIDS keeps other tables beside its samples.
    beside = name.endswith(".tsv") and name.startswith(("sub-", "participants")) and not name.endswith("_physio.tsv")
    return path.is_file() and name.endswith(SUFFIXES) and not name.startswith((".", "readme")) and not beside


def find_files(paths: list[Path], skip: Path | None = None) -> list[Path]:
    """Files as they are; for a folder, the recordings in it and below, except those in `skip`."""
    files: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        found = sorted(filter(_is_recording, path.rglob("*")))
        found = [file for file in found if not (skip and file.parent.resolve() == skip.resolve() and _is_table(file))]
        if not found:
            raise StreamgazeError(f"{path} holds no {', '.join(SUFFIXES)} file; name the files themselves")
        files += found
    return list(dict.fromkeys(files))


def _is_table(path: Path) -> bool:
    return path.name in ("events.csv", "windows.csv", "trials.csv", "verdicts.csv")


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
    size = sum(path.stat().st_size for run in runs for path in run if path.is_file())
    if not dask and (len(runs) == 1 or jobs == 1 or (jobs is None and size < _WORTH_SHARING_BYTES)):
        yield from map(job, runs)
        return
    import joblib

    with ExitStack() as stack:
        if dask:
            require_extra("dask", "distributed")
            from distributed import Client

            stack.enter_context(Client(dask, timeout=10))  # type: ignore[no-untyped-call,unused-ignore]
            stack.enter_context(joblib.parallel_config(backend="dask"))
        else:
            # The first runs here, so that what has to be compiled is compiled once.
            yield job(runs[0])
            runs = runs[1:]
        yield from joblib.Parallel(jobs or -1, return_as="generator")(joblib.delayed(job)(run) for run in runs)
