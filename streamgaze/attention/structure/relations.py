"""Links between regions, and what stands out among them."""

from collections.abc import Mapping, Sequence

from streamgaze.compiled import Floats, Ints, inner_kernel, lean_kernel
from streamgaze.events.structure import Link

MIN_WIDTH, MAX_WIDTH = 0.5, 5.0


@inner_kernel
def in_buffer(x: Floats, y: Floats, ax: float, ay: float, bx: float, by: float, width: float) -> int:
    """How many points are within half of `width` of the segment from a to b."""
    dx, dy = bx - ax, by - ay
    inverse = 1.0 / max(dx * dx + dy * dy, 1e-300)
    count = 0
    for i in range(len(x)):
        px, py = x[i] - ax, y[i] - ay
        along = min(max((px * dx + py * dy) * inverse, 0.0), 1.0)
        px, py = px - along * dx, py - along * dy
        count += px * px + py * py <= width * width / 4
    return count


@lean_kernel
def relate(x: Floats, y: Floats, ids: Ints, follows: Floats, regions: Floats, width: float, out: Ints) -> None:
    """Fill `out[0]` with buffer counts and `out[1]` with transitions, both by region id.

    `regions` has rows of x, y and count. `follows` is 0 where a fixation does not come straight after the one before.
    """
    for a in range(len(regions)):
        for b in range(len(regions)):
            out[0, a, b] = out[1, a, b] = 0
            if a < b and regions[a, 2] and regions[b, 2]:
                out[0, a, b] = in_buffer(x, y, regions[a, 0], regions[a, 1], regions[b, 0], regions[b, 1], width)
    for i in range(1, len(ids)):
        out[1, ids[i - 1], ids[i]] += follows[i] != 0


def line_widths(strengths: Sequence[int]) -> list[float]:
    """From 0.5 for the weakest to 5 for the strongest. Equal ones are all midway, or thinnest if they are 0."""
    low, high = min(strengths), max(strengths)
    if low == high:
        return [(MIN_WIDTH + MAX_WIDTH) / 2 if high else MIN_WIDTH] * len(strengths)
    return [MIN_WIDTH + (MAX_WIDTH - MIN_WIDTH) * (strength - low) / (high - low) for strength in strengths]


def standing_out(links: Sequence[Link]) -> tuple[int | None, tuple[int, int] | None, tuple[int, int] | None]:
    """The hub, whose links are strongest in sum, and the strongest and the weakest link."""
    sums: dict[int, int] = {}
    for link in links:
        sums[link.a] = sums.get(link.a, 0) + link.strength
        sums[link.b] = sums.get(link.b, 0) + link.strength
    pairs = {(link.a, link.b): link.strength for link in links}
    return _only(sums, max(sums.values())), _only(pairs, max(pairs.values())), _only(pairs, min(pairs.values()))


def _only[Key](values: Mapping[Key, int], wanted: int) -> Key | None:
    keys = [key for key, value in values.items() if value == wanted]
    return keys[0] if len(keys) == 1 else None
