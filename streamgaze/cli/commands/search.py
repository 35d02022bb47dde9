"""`streamgaze search`: the visual-search model without a participant."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamgaze.cli.options import with_settings
from streamgaze.errors import StreamgazeError

if TYPE_CHECKING:
    from streamgaze.config import Config
    from streamgaze.search.layout import Layout

PICTURED_SEARCHES = 4

LayoutFile = Annotated[
    Path | None,
    typer.Argument(metavar="LAYOUT", help="A CSV of elements or a TOML file of areas. Without one, it is generated."),
]
SetSize = Annotated[int | None, typer.Option(metavar="16|24|36|48", help="Of a generated layout.  [default: 24]")]
Structured = Annotated[
    bool | None, typer.Option("--structured/--unstructured", help="Of a generated layout.  [default: structured]")
]
PolicyName = Annotated[
    str | None, typer.Option("--policy", metavar="NAME|FILE", help="trained (the default), no-chunks or untrained.")
]
TargetName = Annotated[str | None, typer.Option("--target", metavar="NAME", help="By default, any element.")]
Absent = Annotated[bool, typer.Option("--absent", help="There is no target: search until every element is seen.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for command in (predict, simulate, layout):
        group.command()(with_settings(command))
    for plain in (table, train):
        group.command()(plain)
    app.add_typer(group, name="search", help="Simulate visual search, and predict it for a layout.")


def predict(
    settings: dict[str, Any],
    file: LayoutFile = None,
    set_size: SetSize = None,
    structured: Structured = None,
    target: TargetName = None,
    absent: Absent = False,
    picture: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw sample paths.")] = None,
    policy: PolicyName = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Predict a layout's search time, fixations and revisits, with their spread."""
    import msgspec
    import numpy as np

    from streamgaze.search import predict as model
    from streamgaze.search import simulate as agent
    from streamgaze.search.policy_file import load_policy
    from streamgaze.search.text import prediction_text

    config, shown = _layout(file, settings, seed, set_size, structured)
    chosen, start = load_policy(policy or config.search.policy), config.search.start_deg
    sought, rng = _target(shown, target, absent), np.random.default_rng([seed, 4])
    prediction = model.predict(shown, chosen, rng, sought, start)
    print(msgspec.json.encode(prediction).decode() if as_json else prediction_text(prediction))
    if picture:
        from streamgaze.search.picture import save_picture

        save_picture(picture, agent.simulate(shown, chosen, PICTURED_SEARCHES, rng, sought, start), prediction, start)


def simulate(
    settings: dict[str, Any],
    file: LayoutFile = None,
    searches: Annotated[int, typer.Option(metavar="N", help="How many.")] = 10,
    set_size: SetSize = None,
    structured: Structured = None,
    target: TargetName = None,
    absent: Absent = False,
    policy: PolicyName = None,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Simulate searches of a layout, and print each with its path."""
    import msgspec
    import numpy as np

    from streamgaze.search import simulate as agent
    from streamgaze.search.policy_file import load_policy
    from streamgaze.search.text import search_records, search_text

    config, shown = _layout(file, settings, seed, set_size, structured)
    chosen, rng = load_policy(policy or config.search.policy), np.random.default_rng([seed, 4])
    done = agent.simulate(shown, chosen, searches, rng, _target(shown, target, absent), config.search.start_deg)
    for record in search_records(done):
        print(msgspec.json.encode(record).decode() if as_json else search_text(record))


def layout(
    settings: dict[str, Any],
    file: LayoutFile = None,
    out: Annotated[
        Path | None, typer.Option(metavar="OUT.csv|OUT.toml", help="A .toml file holds areas, for --config.")
    ] = None,
    set_size: SetSize = None,
    structured: Structured = None,
    seed: Seed = 0,
) -> None:
    """Print or save a layout in degrees, with its groups."""
    from streamgaze.search.layout_file import layout_csv, layout_toml

    config, shown = _layout(file, settings, seed, set_size, structured)
    if out is None:
        print(layout_csv(shown), end="")
        return
    if out.suffix.lower() not in (".csv", ".toml"):
        raise StreamgazeError(f"cannot tell a format from {out}; end the name in .csv or .toml")
    _check_new(out)
    text = layout_csv(shown) if out.suffix.lower() == ".csv" else layout_toml(shown, config.stages)
    out.write_text(text, encoding="utf-8")


def table(
    policy: PolicyName = None,
    layouts: Annotated[int, typer.Option(metavar="N", help="In each condition.")] = 1000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run the paper's eight conditions, beside its model and its participants."""
    import msgspec

    from streamgaze.search import table as conditions
    from streamgaze.search.policy_file import load_policy
    from streamgaze.search.text import table_text

    rows = conditions.table(load_policy(policy or "trained"), layouts, seed)
    if as_json:
        print("[" + ",\n ".join(msgspec.json.encode(row).decode() for row in rows) + "]")
    else:
        print(table_text(rows))


def train(
    out: Annotated[Path, typer.Option(metavar="OUT.json", help="Where the policy goes.")] = Path("search-policy.json"),
    updates: Annotated[int, typer.Option(metavar="N", help="The shipped policies had the default.")] = 6000,
    chunks: Annotated[bool, typer.Option(help="Whether whole groups can be remembered.")] = True,
    seed: Seed = 0,
) -> None:
    """Learn a policy by reinforcement, for --policy."""
    from streamgaze.search import train as learning
    from streamgaze.search.policy_file import encode_policy

    _check_new(out)
    times: list[float] = []

    def progress(update: int, time_s: float) -> None:
        times.append(time_s)
        if update in (1, updates) or update % max(1, updates // 20) == 0:
            typer.echo(f"update {update} of {updates}: mean search time {sum(times) / len(times):.2f} s", err=True)
            times.clear()

    out.write_bytes(encode_policy(learning.train(seed, updates, chunks, progress), seed, updates))
    print(f"saved {out}; use it with --policy {out}")


def _layout(
    file: Path | None, settings: dict[str, Any], seed: int, set_size: int | None, structured: bool | None
) -> tuple["Config", "Layout"]:
    """From the file, else from the areas in the settings, else from the generator."""
    import numpy as np

    from streamgaze.attention.shapes import Shapes
    from streamgaze.config import make_config, read_toml
    from streamgaze.search.areas import elements_among, layout_of
    from streamgaze.search.generator import generate
    from streamgaze.search.layout_file import read_layout

    is_toml = file is not None and file.suffix.lower() == ".toml"
    config = make_config(read_toml(file) if file and is_toml else None, settings)
    if not file and not config.areas:
        size = config.search.set_size if set_size is None else set_size
        grouped = config.search.structured if structured is None else structured
        return config, generate(size, grouped, np.random.default_rng(seed))
    if set_size is not None or structured is not None:
        raise StreamgazeError("--set-size and --[un]structured describe a generated layout; drop them or your own")
    if file and not is_toml:
        return config, read_layout(file, config.geometry)
    return config, layout_of(Shapes(elements_among(config.areas, config.search), config.geometry))


def _target(shown: "Layout", name: str | None, absent: bool) -> int | None:
    from streamgaze.search.layout import ABSENT

    if absent and name is not None:
        raise StreamgazeError("--target and --absent contradict each other; give one")
    return ABSENT if absent else None if name is None else shown.index(name)


def _check_new(path: Path) -> None:
    if path.exists():
        raise StreamgazeError(f"{path} exists; remove it or give another --out")
    if not path.parent.is_dir():
        raise StreamgazeError(f"there is no folder {path.parent}; create it or give another --out")
