"""The first pass over an .asc file: its messages, and what each block's samples mean.

It has to come first because a block's pixels per degree stand at its end, and messages may date themselves back.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from streamgaze.errors import StreamgazeError
from streamgaze.formats.eyelink.scan import line_starts, read_numbers
from streamgaze.formats.text import Block, bad_line, blocks, shown
from streamgaze.inputs import Marker

MAX_MESSAGES = 2_000_000
MAX_BLOCKS = 100_000

_PROBE_EVERY = 128  # lines
_MAX_PROBES, _MAX_SACCADES = 1000, 200  # of a block
_NUMBER = r"-?\d{1,12}(?:[.,]\d{1,12})?"
_MESSAGE = re.compile(rf"MSG\s+({_NUMBER})(?:\s+(-?\d{{1,7}})(?=\s+[^\s\d.+-]))?(?:\s+(.*))?")
_COORDS = re.compile(r"(GAZE|DISPLAY)_COORDS[\s=:]+" + r",?\s+".join([f"({_NUMBER})"] * 4))
_RESOLUTION = re.compile(rf"RES\s+({_NUMBER})\s+({_NUMBER})")
_SACCADE = re.compile(" ".join([f"({_NUMBER})"] * 5))
_SAMPLE = re.compile(rf"{_NUMBER}(\s+({_NUMBER}|\.|NaN|nan)){{3}}(\s|$)")

Coords = tuple[float, float, float, float]


@dataclass
class Stretch:
    """Lines that are read alike: a START...END block, or what lies between two."""

    first_line: int
    part: int  # of a file that was joined from several, each with a clock of its own
    started: bool = False
    eyes: tuple[str, ...] = ()
    declared: list[str] = field(default_factory=list)  # the words of its SAMPLES line
    prescaler: float = 1.0
    numbers: int = 0  # on each sample line; 0 if the stretch has no samples
    coords: Coords | None = None
    resolution: tuple[float, float] | None = None  # pixels per degree, averaged over the block
    probes: list[tuple[float, ...]] = field(default_factory=list)  # x, y and resolution of a few samples
    saccades: list[tuple[float, ...]] = field(default_factory=list)  # x and y at both ends, and amplitude


def _number(text: str) -> float:
    return float(text.replace(",", "."))


class Survey:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.stretches = [Stretch(1, 0)]
        self.markers: list[list[Marker]] = [[]]  # for each part
        self.cut_line = 0
        self._messages = 0
        self._coords: dict[str, Coords] = {}
        self._wants_saccades = True
        for block in blocks(path):
            self._read(block)

    def _read(self, block: Block) -> None:
        starts, numeric = line_starts(block.data)
        lines = np.arange(len(numeric)) + block.first_line
        probed = numeric & (lines % _PROBE_EVERY == 0)
        probed[1:] |= numeric[1:] & ~numeric[:-1]
        probed[0] = numeric[0]
        if block.cut and (numeric[-1] or block.data.startswith(b"END", starts[-2])):
            last = block.data[starts[-2] :]
            # A line that still has its flags, or its last decimals, is whole.
            if not re.search(rb"\s[.A-Z]{3,}\s*$" if numeric[-1] else rb"[.,]\d\d\s*$", last):
                self.cut_line = int(lines[-1])
        values, counts = read_numbers(block.data, starts[:-1][probed], 16)
        probes = zip(values.tolist(), counts.tolist(), strict=True)
        chosen = np.flatnonzero(probed | (~numeric & (np.diff(starts) > len("END"))))
        for line, start, stop, probe in np.c_[lines, starts[:-1], starts[1:], probed][chosen].tolist():
            if probe:
                self._sample(line, block.data[start:stop], *next(probes))
            elif not block.data.startswith((b"SFIX", b"EFIX", b"SSACC"), start):
                self._other(line, block.data[start:stop].decode().strip())

    def _sample(self, line: int, text: bytes, values: list[float], count: int) -> None:
        stretch = self.stretches[-1]
        if not stretch.numbers:
            if line == self.cut_line or not (stretch.started or _SAMPLE.match(text.decode())):
                return
            self._first_sample(stretch, line, text.decode(), count)
        if line % _PROBE_EVERY == 0 or not stretch.probes:
            eyes = len(stretch.eyes)
            at = 1 + eyes * (5 if "VEL" in stretch.declared else 3)
            resolution = values[at : at + 2] if "RES" in stretch.declared else (np.nan, np.nan)
            if len(stretch.probes) < _MAX_PROBES:
                stretch.probes.append((values[1], values[2], *resolution))

    def _first_sample(self, stretch: Stretch, line: int, text: str, count: int) -> None:
        flags = "".join(text.split()[count : count + 1])
        seen = {3: 1, 5: 2}.get(len(flags)) if re.fullmatch(r"[.A-Z]*", flags) else 0
        if not stretch.eyes and (eyes := seen or {4: 1, 7: 2}.get(count)):
            # edf2asc -s writes no block headers, so a lone eye has no name.
            stretch.eyes = ("one",) if eyes == 1 else ("left", "right")
        eyes = len(stretch.eyes)
        if not eyes or count < 1 + 3 * eyes or seen not in (None, eyes):
            raise bad_sample(self.path, line, text, stretch)
        if stretch.declared[:1] == ["PUPIL"]:
            raise bad_line(self.path, line, "the samples are raw pupil positions, not gaze; convert with edf2asc -sg")
        stretch.numbers = count
        stretch.coords = self._coords.get("GAZE") or self._coords.get("DISPLAY")
        stretch.first_line = line

    def _other(self, line: int, text: str) -> None:
        stretch = self.stretches[-1]
        word, *words = text.split() or [""]
        if word == "MSG":
            self._message(line, text)
        elif word == "START":
            self._begin(line, started=True, eyes=_eyes(words))
        elif word == "END":
            found = _RESOLUTION.search(text)
            if found and line != self.cut_line and min(size := (_number(found[1]), _number(found[2]))) > 0:
                stretch.resolution, self._wants_saccades = size, False
            self._begin(line)
        elif word == "SAMPLES":
            if stretch.numbers or not stretch.started:
                stretch = self._begin(line, started=True)
            stretch.declared, stretch.eyes = words, _eyes(words) or stretch.eyes
        elif word == "PRESCALER" and re.fullmatch(r"[1-9][0-9]{0,3}", "".join(words)):
            stretch.prescaler = float("".join(words))
        elif word == "ESACC" and self._wants_saccades and len(stretch.saccades) < _MAX_SACCADES:
            # With HREF events there are six more columns, before these.
            if found := _SACCADE.fullmatch(" ".join(words[4:9] if len(words) < 16 else words[10:15])):
                stretch.saccades.append(tuple(map(_number, found.groups())))
        elif text.startswith("** CONVERTED FROM") and line > 1:
            self.markers.append([])
            self._begin(line)

    def _begin(self, line: int, started: bool = False, eyes: tuple[str, ...] = ()) -> Stretch:
        if len(self.stretches) > 2 * MAX_BLOCKS:
            raise StreamgazeError(f"{self.path} has over {MAX_BLOCKS:,} recording blocks, which is the limit; split it")
        self.stretches.append(Stretch(line, len(self.markers) - 1, started, eyes))
        return self.stretches[-1]

    def _message(self, line: int, text: str) -> None:
        found = _MESSAGE.fullmatch(text)
        if not found:
            if text == "MSG":
                return
            raise bad_line(self.path, line, f"the message {shown(text)} has no time; correct or delete the line")
        self._messages += 1
        if self._messages > MAX_MESSAGES:
            raise StreamgazeError(f"{self.path} has over {MAX_MESSAGES:,} messages, which is the limit; split it")
        # By SR Research's convention, a leading whole number says how many ms earlier the event happened.
        stamp, late, body = found.groups("")
        self.markers[-1].append(Marker((_number(stamp) - int(late or 0)) / 1000, body))
        if coords := _COORDS.match(body):
            left, top, right, bottom = map(_number, coords.groups()[1:])
            if right > left and top != bottom:
                self._coords[coords[1]] = left, top, right, bottom


def _eyes(words: list[str]) -> tuple[str, ...]:
    return tuple(eye for eye in ("left", "right") if eye.upper() in words)


def bad_sample(path: Path, line: int, text: str, stretch: Stretch) -> StreamgazeError:
    eyes = "two eyes" if len(stretch.eyes) == 2 else "one eye"
    numbers = f" with {stretch.numbers} numbers, like the first of its block" if stretch.numbers else ""
    found = shown(" ".join(text.split()))
    return bad_line(
        path, line, f"{found} is not a sample of {eyes}{numbers}; convert the EDF again, or delete the line"
    )
