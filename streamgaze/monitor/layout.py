"""Where the stations go in the window, and the parts in a station. Nothing scrolls, so every verdict is in sight."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRect

TILES = ("Tracking", "Accuracy", "Precision", "Rate", "Latency", "Drops", "Recording")

_GAP, _STATION_GAP = 6, 12
_BANNER_PX, _LEGEND_PX, _CARDS_PX, _STRIP_PX, _LINE_PX = 54, 22, 126, 98, 27
_WIDE_PX, _COLUMN_PX = 1050, 430  # the least for plots side by side, and for two rows of tiles
_LOW_PX = 184  # the least for more than a banner

Places = dict[str, QRect]


def _across(box: QRect, weights: Sequence[float], gap: int = _GAP) -> list[QRect]:
    unit = (box.width() + gap) / sum(weights)
    edges = [box.left() + round(unit * sum(weights[:index])) for index in range(len(weights) + 1)]
    return [QRect(edges[i], box.top(), edges[i + 1] - edges[i] - gap, box.height()) for i in range(len(weights))]


def _down(box: QRect, count: int, gap: int) -> list[QRect]:
    turned = _across(QRect(box.top(), box.left(), box.height(), box.width()), [1] * count, gap)
    return [QRect(each.top(), each.left(), each.height(), each.width()) for each in turned]


def _off_top(room: QRect, height: int, gap: int = _GAP) -> QRect:
    """This and `_off_bottom` take a strip away from `room`."""
    strip = QRect(room.left(), room.top(), room.width(), height)
    room.setTop(room.top() + height + gap)
    return strip


def _off_bottom(room: QRect, height: int, gap: int = _GAP) -> QRect:
    strip = QRect(room.left(), room.bottom() + 1 - height, room.width(), height)
    room.setHeight(room.height() - height - gap)
    return strip


def station_places(width: int, height: int, count: int, enlarged: int | None = None) -> list[QRect]:
    """One row if it has room, or else a grid. Above an enlarged station, the others keep their banners."""
    room = QRect(_GAP, _GAP, width - 2 * _GAP, height - 2 * _GAP)
    if enlarged is not None and count > 1:
        others = _across(_off_top(room, _BANNER_PX, _STATION_GAP), [1] * (count - 1))
        return [*others[:enlarged], room, *others[enlarged:]]
    rows = math.ceil(count / max(1, width // (_COLUMN_PX + _STATION_GAP)))
    rows = min(rows, max(1, room.height() // (_LOW_PX + _STATION_GAP)))
    weights = [1] * math.ceil(count / rows)
    return [place for row in _down(room, rows, _STATION_GAP) for place in _across(row, weights, _STATION_GAP)][:count]


def part_places(width: int, height: int, locked: bool) -> Places:
    """Only the parts that have room. `locked` asks for the curves around markers."""
    room = QRect(0, 0, width, height)
    if height < _LOW_PX:
        return {"banner": _off_top(room, min(height, _BANNER_PX))}
    places = _side_by_side(room, locked) if width >= _WIDE_PX and height >= 540 else _stacked(room, locked)
    for plot, least in (("gaze", 260), ("traces", 0)):  # a small gaze view needs the room more than its legend
        if plot in places and places[plot].height() >= least:
            places[f"{plot} legend"] = _off_bottom(places[plot], _LEGEND_PX, 0)
    return places


def _side_by_side(room: QRect, locked: bool) -> Places:
    places = {"banner": _off_top(room, 40)}
    places |= zip(TILES, _across(_off_top(room, 66), [1] * 6 + [1.7]), strict=True)
    # The gaze view gets the width that fills its height with a 16:9 screen, within reason.
    share = min(max(((room.height() - _CARDS_PX - 56) * 16 / 9 + 40) / room.width(), 0.5), 0.62)
    left, right = _across(room, [share, 1 - share])
    places["facts"], places["log"] = _across(_off_bottom(left, _CARDS_PX), [1, 1.35])
    places["gct"] = _off_bottom(right, _CARDS_PX)
    if locked:
        places["locked"] = _off_bottom(right, _STRIP_PX)
    return places | {"gaze": left, "traces": right}


def _stacked(room: QRect, locked: bool) -> Places:
    width, tall = room.width(), room.height() >= 600
    places = {"banner": _off_top(room, _BANNER_PX)}
    if tall and _COLUMN_PX <= width < 600:
        tiles = _across(_off_top(room, 55), [1] * 4) + _across(_off_top(room, 55), [1, 1, 2])
        places |= zip(TILES, tiles, strict=True)
    spare = room.height() - (190 if TILES[0] in places else 230)  # the least for the gaze view

    def fits(height: int) -> bool:
        nonlocal spare
        if enough := height + _GAP <= spare:
            spare -= height + _GAP
        return enough

    # In the order of their worth.
    log, traces, gct = fits(_LINE_PX), fits(165), fits(_STRIP_PX)
    taller = gct and fits(40)
    if taller and fits(_CARDS_PX - _LINE_PX - _GAP):
        cards = _off_bottom(room, _CARDS_PX)
        places |= zip(("facts", "log"), _across(cards, [1, 1.2]), strict=True) if width >= 600 else [("log", cards)]
    elif log:
        places["log"] = _off_bottom(room, _LINE_PX)
    if gct:
        places["gct"] = _off_bottom(room, _STRIP_PX)
    if locked and taller and fits(_STRIP_PX):
        places["locked"] = _off_bottom(room, _STRIP_PX)
    if traces:
        places["traces"] = _off_bottom(room, 165 + 46 * taller + spare // 4)
    if TILES[0] not in places:
        column, room = _across(room, [1, max(width / 220 - 1, 1)])
        places |= zip(TILES, _down(column, len(TILES), 2), strict=True)
    return places | {"gaze": room}
