"""The model's results, as `streamgaze search` prints them."""

from collections.abc import Iterator

import msgspec

from streamgaze.search.layout import ABSENT
from streamgaze.search.predict import Prediction, outcomes
from streamgaze.search.process import MEMORY_ITEMS
from streamgaze.search.simulate import Searches
from streamgaze.search.table import HUMAN_TIME_S, PAPER, Row, human_fit, structured_advantage


class SearchRecord(msgspec.Struct):
    target: str | None
    finished: bool
    fixations: int
    revisits: int
    time_s: float
    path: list[str]
    step_s: list[float]


def search_records(searches: Searches) -> Iterator[SearchRecord]:
    names, measures = searches.layout.names, outcomes(searches)
    step_s = searches.step_s.astype(float).round(4)
    for search, target in enumerate(searches.targets.tolist()):
        steps = searches.steps(search)
        yield SearchRecord(
            None if target == ABSENT else names[target],
            bool(searches.found[search]),
            int(measures.fixations[search]),
            int(measures.revisits[search]),
            round(float(measures.time_s[search]), 4),
            [names[element] for element in searches.elements[steps].tolist()],
            step_s[steps].tolist(),
        )


def search_text(record: SearchRecord) -> str:
    return (
        f"{record.time_s:5.2f} s {record.fixations:3d} fixations {record.revisits:3d} revisits   "
        f"{' > '.join(record.path)}{'' if record.finished else ' (gave up)'}"
    )


def prediction_text(prediction: Prediction) -> str:
    lines = [
        f"{prediction.elements} elements in {prediction.groups} groups, {prediction.searches:,} searches",
        f"{'':20}" + "".join(f"{heading:>8}" for heading in ("mean", "sd", "5%", "median", "95%")),
    ]
    for label, spread, digits in (
        ("time (s)", prediction.time_s, 2),
        ("fixations", prediction.fixations, 1),
        ("revisits", prediction.revisits, 1),
        ("within-group share", prediction.within_group_share, 2),
    ):
        lines.append(f"{label:20}" + "".join(f"{value:8.{digits}f}" for value in msgspec.structs.astuple(spread)))
    if loose := prediction.grouped_by_proximity:
        lines.append(
            f"Grouped by proximity, for having no `group`: {loose} of the elements. `search layout` shows how."
        )
    if prediction.oversized_groups:
        lines.append(
            f"Groups of more than {MEMORY_ITEMS} do not fit in memory, which costs revisits: "
            f"{', '.join(prediction.oversized_groups)}. If people see smaller groups in them, name those."
        )
    if prediction.gave_up_share:
        lines.append(f"The model gave up {prediction.gave_up_share:.2%} of the searches, so the means are too low.")
    return "\n".join(lines)


def table_text(rows: list[Row]) -> str:
    fit = human_fit(rows)
    lines = [
        "                      fixations       revisits    within      time (s)",
        "layout        size   ours  paper    ours  paper    group    ours  fitted  human",
    ]
    for row in rows:
        condition = row.structured, row.set_size
        fixations, revisits = PAPER[condition]
        lines.append(
            f"{'structured' if row.structured else 'unstructured':14}{row.set_size:4}"
            f"{row.fixations:7.1f}{fixations:7.1f}{row.revisits:8.1f}{revisits:7.1f}{row.within_group_share:9.2f}"
            f"{row.time_s:8.2f}{fit(row.time_s):8.2f}{HUMAN_TIME_S.get(condition, '-'):>7}"
        )
    lines += [
        f"\nFitted to the four human means: {fit.intercept_s:.2f} s + {fit.slope:.2f} x ours "
        f"(R2 {fit.r_squared:.2f}, RMSE {fit.rmse_s:.2f} s)",
        "\nSaved by a structured layout (95% interval)",
    ]
    for set_size, differences in structured_advantage(rows).items():
        counts, times = (f"{mean:.2f} ({low:.2f} to {high:.2f})" for mean, low, high in differences)
        lines.append(f"{set_size:4}   {counts} fixations   {times} s")
    return "\n".join(lines)
