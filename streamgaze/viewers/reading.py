"""Scanpaths from recordings."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path

from streamgaze.config import Config, Settings, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.offline import find_runs, open_run
from streamgaze.pipeline import Pipeline
from streamgaze.source import Chunk
from streamgaze.study.finding import find_files
from streamgaze.viewers.fixations import join
from streamgaze.viewers.progress import Progress
from streamgaze.viewers.recipe import Recipe
from streamgaze.viewers.scanpaths import MIN_FIXATIONS, Scanpath, windows
from streamgaze.viewers.scenes import Cutter


def pattern(text: str | None, option: str) -> re.Pattern[str] | None:
    try:
        return None if text is None else re.compile(text)
    except re.error as error:
        raise StreamgazeError(f"{option} {text!r} is not a regular expression ({error}); correct it") from error


def recording_names(paths: Sequence[Path]) -> list[str]:
    """Each file's path below the folder that they share, without its suffixes unless only those tell two apart."""
    paths = [Path(os.path.abspath(path)) for path in paths]
    root = os.path.commonpath([path.parent for path in paths])
    full = [path.relative_to(root).as_posix() for path in paths]
    short = [re.sub(r"\.\w+(\.gz)?$", "", name) for name in full]
    return short if len(set(short)) == len(short) else full


def _viewer_namer(viewer: re.Pattern[str] | None) -> Callable[[str], str]:
    def name(recording: str) -> str:
        if viewer is None:
            return recording
        match = viewer.search(recording)
        if not match or not (found := match[1 if viewer.groups else 0]):
            raise StreamgazeError(f"--viewer {viewer.pattern!r} finds no name in {recording!r}; change the pattern")
        return found

    return name


def scenes_of(
    chunks: Iterable[Chunk], config: Config, viewer: str, recording: str, onset: re.Pattern[str] | None = None
) -> list[Scanpath]:
    """Every fixation of one recording, by scene. If it has trials, what lies outside them is left out."""
    pipeline = Pipeline(make_config(config, {"stages": [], "areas": []}))
    pipeline.listener = cutter = Cutter(config, onset)
    for _ in pipeline.run(chunks):
        pass
    cut = cutter.take()
    cut = [piece for piece in cut if piece[0].name] or cut
    return [
        Scanpath(
            viewer,
            recording,
            scene.name or "",
            join([part for _, part in pieces]),
            config,
            scene.scene_onset,
            scene.onset,
            rate_hz=cutter.rate_hz,
        )
        for scene, pieces in groupby(cut, key=lambda piece: piece[0])
    ]


def read_scanpaths(
    files: Sequence[Path],
    settings: Settings,
    recipe: Recipe,
    progress: Progress,
    viewer: str | None = None,
    onset: str | None = None,
) -> list[Scanpath]:
    """`viewer` finds the person in a recording's name; without it, each recording is a person."""
    runs, onset_pattern = find_runs(find_files(list(files))), pattern(onset, "--onset")
    names = recording_names([run[0] for run in runs])
    viewers = list(map(_viewer_namer(pattern(viewer, "--viewer")), names))
    paths: list[Scanpath] = []
    for run, name, person in progress.track(list(zip(runs, names, viewers, strict=True)), "Finding fixations"):
        recording, config = open_run(run, settings)
        scenes = scenes_of(recording.chunks, config, person, name, onset_pattern)
        found = [window for scene in scenes for window in windows(scene, recipe.window_s, recipe.length)]
        if short := sum(len(scene.fixations) < MIN_FIXATIONS for scene in scenes) or not scenes:
            what = f"{short} of its {len(scenes)} scenes" if found else "all of it"
            progress.note(f"{name}: left out {what}, for having under {MIN_FIXATIONS} fixations")
        paths += found
    if not paths:
        raise StreamgazeError(
            f"no scene has {MIN_FIXATIONS} fixations; check the units, and that [trials] matches whole scenes"
        )
    if len({path.config.geometry.headset for path in paths}) > 1:
        raise StreamgazeError("some recordings are from a headset and some from a screen; give one kind at a time")
    return paths
