"""`streamgaze viewers`: group people by how they look at a scene."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamgaze.cli.options import DEFAULT_ADDRESS, Duration, Keys, with_settings
from streamgaze.errors import require_extra

if TYPE_CHECKING:
    from streamgaze.viewers.results import Result

Files = Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.")]
Folder = Annotated[Path, typer.Argument(metavar="RESULT", help="A folder written by train, embed or cluster.")]
Out = Annotated[Path, typer.Option(metavar="FOLDER", help="Where the model, pictures and table go.")]
Stimulus = Annotated[
    Path | None, typer.Option(metavar="FILE|FOLDER", help="An image or a video, or a folder with one for each scene.")
]
Viewer = Annotated[
    str | None,
    typer.Option(metavar="REGEX", help="Finds the person in a file's name, such as '^[^_]+'.  [default: one a file]"),
]
Onset = Annotated[str | None, typer.Option(metavar="REGEX", help="The marker at which a video begins.")]
ResNet = Annotated[str | None, typer.Option(metavar="NAME|FOLDER", help="For visual features [microsoft/resnet-50].")]
Clip = Annotated[str | None, typer.Option(metavar="NAME|FOLDER", help="For text [openai/clip-vit-base-patch32].")]
Count = Annotated[
    int | None, typer.Option("--groups", "-k", metavar="K", help="How many groups.  [default: by silhouette]")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for command in (with_settings(train), with_settings(embed), cluster, live):
        group.command()(command)
    app.add_typer(group, name="viewers", help="Group people by how they look at a scene. Embeddings can identify them.")


def _require(*more: str) -> None:
    require_extra("viewers", "safetensors", "cv2", *more)


def _finish(result: "Result", out: Path, grouped: bool = True) -> None:
    from rich.console import Console

    from streamgaze.viewers.groups import WEAK_SILHOUETTE
    from streamgaze.viewers.results import NAMES

    result.save(out)
    Console().print(result.table())
    silhouette = result.groups.silhouettes.get(len(result.groups.centres))
    if grouped and silhouette is not None:
        weak = ", so these viewers do not fall into clear groups" if silhouette < WEAK_SILHOUETTE else ""
        print(f"The silhouette is {silhouette:.2f}{weak}.")
    if grouped and result.goes_by_scene():
        print("The groups saw different scenes, which alone can set them apart; compare in one: `cluster --scene`.")
    print(f"wrote {', '.join(NAMES)} in {out}.\nEmbeddings can identify people: keep them as personal data.")


def train(
    files: Files,
    settings: dict[str, Any],
    out: Out,
    stimulus: Stimulus = None,
    viewer: Viewer = None,
    onset: Onset = None,
    k: Count = None,
    parts: Annotated[
        str | None,
        typer.Option(
            metavar="PART,...",
            help="Of coordinates, dynamics, visual and text.  "
            "[default: the first two, visual with --stimulus, and text with --label]",
        ),
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A thing that may be in view, for CLIP to choose from.")
    ] = None,
    resnet: ResNet = None,
    clip: Clip = None,
    length: Annotated[int | None, typer.Option(metavar="N", help="Tokens in a scanpath [64].")] = None,
    window_s: Annotated[float | None, typer.Option(metavar="S", help="Longer scenes are cut to this [20].")] = None,
    viewport_deg: Annotated[float | None, typer.Option(metavar="DEG", help="A viewport's width [20].")] = None,
    viewport_px: Annotated[int | None, typer.Option(metavar="N", help="And its pixels [160].")] = None,
    steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="Of training [300].")] = None,
    seed: Seed = 0,
) -> None:
    """Learn embeddings from recordings, without labels, and group their viewers."""
    from streamgaze.viewers.recipe import make_recipe

    usual = ["coordinates", "dynamics", *(["visual"] if stimulus else []), *(["text"] if label else [])]
    recipe = make_recipe(
        parts=usual if parts is None else list(dict.fromkeys(part.strip() for part in parts.split(","))),
        labels=label,
        resnet=_model_name(resnet),
        clip=_model_name(clip),
        length=length,
        window_s=window_s,
        viewport_deg=viewport_deg,
        viewport_px=viewport_px,
    )
    _require("torch")
    from streamgaze.viewers import study
    from streamgaze.viewers.progress import Progress
    from streamgaze.viewers.results import check_free
    from streamgaze.viewers.training import STEPS

    check_free(out)
    recordings = study.Recordings(files, settings, stimulus, viewer, onset)
    _finish(study.train(recordings, recipe, Progress(), k, steps or STEPS, seed), out)


def _model_name(name: str | None) -> str | None:
    """A folder must still be found when the model is used from elsewhere."""
    return str(Path(name).absolute()) if name and Path(name).is_dir() else name


def embed(
    folder: Folder,
    files: Files,
    settings: dict[str, Any],
    out: Out,
    stimulus: Stimulus = None,
    viewer: Viewer = None,
    onset: Onset = None,
    resnet: ResNet = None,
    clip: Clip = None,
) -> None:
    """Embed more recordings with a trained model, and put each viewer in the nearest of its groups."""
    _require("torch")
    from streamgaze.viewers import study
    from streamgaze.viewers.progress import Progress
    from streamgaze.viewers.results import check_free

    check_free(out)
    recordings = study.Recordings(files, settings, stimulus, viewer, onset)
    _finish(study.embed(folder, recordings, Progress(), resnet, clip), out, grouped=False)


def cluster(
    folders: Annotated[list[Path], typer.Argument(metavar="RESULT...", help="Folders written with one model.")],
    out: Out,
    k: Count = None,
    scene: Annotated[str | None, typer.Option(metavar="NAME", help="Go by this scene alone.")] = None,
    seed: Seed = 0,
) -> None:
    """Group embedded viewers anew, by k-means."""
    _require()
    from streamgaze.viewers import results
    from streamgaze.viewers.progress import Progress

    results.check_free(out)
    _finish(results.cluster(folders, Progress(), k, scene, seed), out)


def live(
    folder: Folder,
    address: Annotated[str, typer.Argument()] = DEFAULT_ADDRESS,
    stimulus: Stimulus = None,
    onset: Onset = None,
    resnet: ResNet = None,
    clip: Clip = None,
    duration: Duration = None,
    keys: Keys = None,
) -> None:
    """Follow a running daemon, and send it the marker `viewer group N` whenever the nearest group changes."""
    _require("torch")
    from streamgaze.transport.connection import Connection
    from streamgaze.viewers.groups import load_groups
    from streamgaze.viewers.live import EVENTS, Update, follow
    from streamgaze.viewers.model import load_model
    from streamgaze.viewers.progress import Progress
    from streamgaze.viewers.reading import pattern

    def show(update: Update) -> None:
        figures = f"similarity {update.similarity:.2f}  margin {update.margin:.2f}  {update.fixations} fixations"
        print(f"{update.t:12.3f}  group {update.group}  {figures}{'  marker sent' * update.report}", flush=True)

    model, groups, starts = load_model(folder), load_groups(folder), pattern(onset, "--onset")
    featurer = model.featurer(stimulus, resnet, clip, cache=None)
    with Connection(address, EVENTS, gaze=True, keys=keys) as connection, suppress(KeyboardInterrupt):
        follow(connection, model, groups, featurer, starts, duration, show, Progress().note)
