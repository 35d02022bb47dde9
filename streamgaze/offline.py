"""Opening files for the pipeline."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from streamgaze.config import Config, Settings, make_config
from streamgaze.formats import open_file
from streamgaze.formats.companions import without_companions
from streamgaze.source import Recording


def full_config(defaults: Settings, settings: Settings) -> Config:
    """A source's own defaults, then the saved calibration that the user names, then the user's settings."""
    calibration, corrected = make_config(settings).source.calibration, None
    if calibration is not None:
        from streamgaze.calibration import calibration_settings

        corrected = calibration_settings(Path(calibration), make_config(defaults, settings).source.eye)
    # The user's units were for the source, which has turned them into degrees; the file has been read.
    return make_config(defaults, corrected, settings, {"geometry": {"units": None}, "source": {"calibration": None}})


def find_runs(paths: Iterable[Path]) -> list[list[Path]]:
    """Each run's files: one, or the rotated files of a recording in order."""
    paths = without_companions(paths)
    if len(paths) < 2:
        return [[path] for path in paths]
    from streamgaze.recording import join_runs

    return join_runs(paths)


def open_run(paths: list[Path], settings: Settings) -> tuple[Recording, Config]:
    if len(paths) == 1:
        recording = open_file(paths[0], make_config(settings))
    else:
        from streamgaze import recording as recordings

        recording = recordings.open_run(paths, make_config(settings))
    return recording, full_config(recording.settings, settings)


def open_runs(paths: Iterable[Path], settings: Settings) -> Iterator[tuple[Recording, Config]]:
    return (open_run(run, settings) for run in find_runs(paths))
