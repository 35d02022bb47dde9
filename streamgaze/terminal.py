"""The essentials of the monitor on a terminal, for when there is no display."""

import math
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from streamgaze.monitor.link import Link
from streamgaze.monitor.readings import Level, Reading, identity, readings, recording, verdict
from streamgaze.monitor.session import Session
from streamgaze.monitor.summaries import COUNT_SIGNS, half_field_deg, share_rows

_FRAME_S = 0.125
_MAP = (26, 7)  # columns and rows
_MAP_FROM_WIDTH = 78
_LOG_LINES = 3
_HEIGHT = 19  # of a whole view
_BRIEF_LABELS = ("", "acc ", "rms ", "", "", "drops ", "rec ")
_STYLES = {Level.UNKNOWN: "dim", Level.GOOD: "green", Level.WARN: "bold yellow", Level.BAD: "bold red"}
_COUNT_STYLES = {"none": "dim", "single": "cyan", "multiple": "yellow"}


def _line(*parts: str | tuple[str, str] | Text) -> Text:
    """Text objects are never read as markup."""
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def _word(level: Level) -> tuple[str, str]:
    return level.word.upper() if level > Level.GOOD else level.word, _STYLES[level]


class TerminalView:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._trail: deque[tuple[float, float] | None] = deque(maxlen=16)
        self._shown_t = math.nan

    def poll(self) -> None:
        self.link.poll()
        gaze = self.link.newest
        if gaze and gaze.t != self._shown_t:
            self._shown_t = gaze.t
            self._trail.append(None if gaze.x is None or gaze.y is None else (gaze.x, gaze.y))
        elif self.link.state != "connected" or "stalled" in self.link.session.alerts:
            self._trail.clear()

    def render_brief(self, width: int) -> Text:
        """Two lines, for when the whole views would not all fit."""
        name = self.link.address.removeprefix("tcp://").removeprefix("127.0.0.1:")
        figures = [
            _line((label, "dim"), (" ".join(each.value.split()), _STYLES[each.level]))
            for label, each in zip(_BRIEF_LABELS, (*readings(self.link), recording(self.link)), strict=True)
        ]
        lines = [_line((name, "bold"), "  ", self._verdict()), _line("  ", Text("  ").join(figures))]
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        return Text("\n").join(lines)

    def _verdict(self) -> Text:
        said = verdict(self.link)
        word: list[str | tuple[str, str]] = [_word(said.level), "  "] if said.level > Level.GOOD else []
        return Text.assemble(*word, (said.value, f"bold {_STYLES[said.level]}"), "  ", (said.detail, "dim"))

    def render(self, width: int) -> Panel:
        link, session = self.link, self.link.session
        parts: list[RenderableType] = [self._verdict()]
        if link.state != "waiting":
            top = Table.grid(padding=(0, 2))
            top.add_row(*[self._map(session)] * (width >= _MAP_FROM_WIDTH), self._figures())
            parts += [top, *self._activity(session, width)]
        for entry in list(session.log)[-_LOG_LINES:]:
            parts.append(_line((f"{entry.clock} {entry.kind:8}", "dim"), entry.text))
        return Panel(
            Group(*parts),
            title=_line(("streamgaze", "bold"), "  ", identity(link)),
            title_align="left",
            subtitle=_line(link.state, "; Ctrl+C stops"),
            subtitle_align="right",
            width=width,
        )

    def _figures(self) -> Table:
        table = Table.grid(padding=(0, 1))
        rows: list[Reading] = [*readings(self.link), recording(self.link)]
        table.add_row("")
        for each in rows:
            word = _word(each.level)
            table.add_row(
                _line(f"{each.name:9} ", (f"{word[0]:4} ", word[1]), (f"{each.value:8} ", "bold"), (each.detail, "dim"))
            )
        return table

    def _map(self, session: Session) -> Panel:
        """The screen: @ is the gaze, dots are where it was, and + is the target."""
        (columns, rows), (half_x, half_y) = _MAP, half_field_deg(session.config)
        cells = [[" "] * columns for _ in range(rows)]
        newest = self._trail[-1] if self._trail else None
        for point, sign in [*((point, ".") for point in self._trail), (session.target, "+"), (newest, "@")]:
            if point:
                column, row = (1 + point[0] / half_x) / 2 * columns, (1 - point[1] / half_y) / 2 * rows
                cells[int(min(max(row, 0), rows - 1))][int(min(max(column, 0), columns - 1))] = sign
        where = f"{newest[0]:+.1f}°, {newest[1]:+.1f}°" if newest else "no gaze"
        picture = Text("\n".join(map("".join, cells)), no_wrap=True)
        return Panel(picture, subtitle=Text(where), width=columns + 2, padding=0, border_style="dim")

    def _activity(self, session: Session, width: int) -> list[Text]:
        doing = session.doing if self.link.state == "connected" else None
        counts = ", ".join(f"{session.counts[kind]} {kind}s" for kind in ("fixation", "saccade", "pursuit", "blink"))
        lines = [_line("Eye       ", (f"{doing.type.partition('.')[0] if doing else '':9}", "bold"), counts)]
        if "gct" in session.config.stages:
            windows = list(session.windows)[-max(1, (width - 15) // 3) :]
            cells = [(f"{COUNT_SIGNS[window.count]:3}", _COUNT_STYLES[window.count]) for window in windows]
            lines.append(_line("GCT       ", *cells))
            lines.append(_line("          ", (", ".join(" ".join(row) for row in share_rows(session)), "dim")))
        return lines


def watch(links: Sequence[Link], duration_s: float | None = None) -> None:
    """Draw until a signal, the end of the time, or the end of the process that started this one."""
    asked: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: asked.append(number))
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    views, console, parent = [TerminalView(link) for link in links], Console(), os.getppid()
    end = time.monotonic() + (math.inf if duration_s is None else duration_s)
    with Live(console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False) as live:
        if sys.platform == "win32":
            console.show_cursor()  # there a process is ended with no chance to bring it back
        while True:
            for view in views:
                view.poll()
            width = min(console.width - 2, 100)  # the echo of Ctrl+C must not wrap, which would shift the view
            whole = console.height >= _HEIGHT * len(views)
            live.update(Group(*((view.render if whole else view.render_brief)(width) for view in views)), refresh=True)
            ended = all(link.state == "ended" for link in links)
            if asked or ended or os.getppid() != parent or time.monotonic() > end:
                return
            time.sleep(_FRAME_S)


def show(address: str, keys: Path | str | None = None) -> None:
    """One daemon's live view, until SIGTERM."""
    with closing(Link(address, keys, gaze=False)) as link:
        watch([link])
