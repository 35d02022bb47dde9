"""A visual search, against what the model expects."""

from streamgaze.events.base import Event

Range = tuple[float, float]


class SearchEvent(Event, tag="search"):
    """The search so far. Each expected range is the model's 5th to 95th percentile over whole searches.

    `outside` names the measures above their range and, once the search is `final`, those below it too.
    """

    trial: str | None
    final: bool
    truncated: bool  # ended by new areas or by the end of the data, not by a marker
    element: str | None  # the last one fixated
    fixations: int  # on elements; several in a row on one element count once
    revisits: int
    within_group_share: float | None
    elapsed_s: float
    off_element: int  # fixations on no element
    expected_fixations: Range
    expected_revisits: Range
    expected_within_group_share: Range
    expected_elapsed_s: Range
    outside: tuple[str, ...]
