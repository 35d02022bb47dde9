"""A rendered 360-degree room whose objects change places, and simulated viewers who each prefer one of them."""

from pathlib import Path

import cv2
import numpy as np
import polars as pl

from streamgaze.config.core import SimSettings
from streamgaze.drivers.simulator import Look, render
from streamgaze.viewers.directions import axes, to_vectors

KINDS = ("face", "window", "plant", "sign")
RADIUS_DEG = 8.0
PREFERENCE = 0.6  # the share of fixations on the favourite; the other objects share the rest


def _sprite(kind: str, rng: np.random.Generator) -> np.ndarray:
    """Colours are random, so that only the shape tells the kind."""
    dark, light = rng.integers(0, 90, 3).tolist(), rng.integers(150, 256, 3).tolist()
    image = np.full((128, 128, 3), light, np.uint8)
    if kind == "face":
        cv2.circle(image, (64, 64), 52, dark, 4)
        for x in (44, 84):
            cv2.circle(image, (x, 50), 8, dark, -1)
        cv2.ellipse(image, (64, 76), (26, 20), 0, 0, 180, dark, 4)
    elif kind == "window":
        for at in np.linspace(8, 120, rng.integers(4, 7)).astype(int).tolist():
            cv2.line(image, (at, 8), (at, 120), dark, 4)
            cv2.line(image, (8, at), (120, at), dark, 4)
    elif kind == "plant":
        for angle in rng.uniform(0.3, 2.8, 14):
            cv2.line(image, (64, 120), (int(64 + 70 * np.cos(angle)), int(120 - 105 * np.sin(angle))), dark, 3)
    else:
        for y in (36, 74, 112):
            cv2.putText(image, "".join(rng.choice(list("AEHKRST"), 4)), (14, y), cv2.FONT_HERSHEY_SIMPLEX, 1.2, dark, 3)
    return image


def room(rng: np.random.Generator, width: int = 1536) -> tuple[np.ndarray, np.ndarray]:
    """An equirectangular picture, and the azimuth and elevation of each kind of object."""
    azimuths = (rng.permutation(len(KINDS)) * 90 + rng.uniform(0, 360) + rng.uniform(-25, 25, len(KINDS))) % 360 - 180
    places = np.column_stack((azimuths, rng.uniform(-45, 45, len(KINDS))))
    picture = cv2.resize(rng.integers(70, 190, (12, 24, 3), np.uint8), (width, width // 2))
    steps = (np.arange(width) + 0.5) * 360 / width
    rays = to_vectors(*np.meshgrid(steps - 180, 90 - steps[: width // 2]), True)
    for kind, centre in zip(KINDS, to_vectors(*places.T, True), strict=True):
        near = np.nonzero(rays @ centre > 0.95)
        u, v = (rays[near] @ axis / (rays[near] @ centre) / np.tan(np.radians(RADIUS_DEG)) for axis in axes(centre))
        on = (abs(u) < 1) & (abs(v) < 1)
        picture[near[0][on], near[1][on]] = _sprite(kind, rng)[
            (64 - 64 * v[on]).astype(int), (64 + 64 * u[on]).astype(int)
        ]
    return picture, places


def watch(places: np.ndarray, favourite: int, looks: int, rng: np.random.Generator, rate_hz: float) -> np.ndarray:
    """Rows of t, azimuth and elevation. The order of looks is random, so only their objects tell the viewer's type."""
    odds = np.where(np.arange(len(KINDS)) == favourite, PREFERENCE, (1 - PREFERENCE) / (len(KINDS) - 1))
    aims = places[rng.choice(len(KINDS), looks, p=odds)] + rng.normal(0, 2.5, (looks, 2))
    aims[:, 0] = np.unwrap(aims[:, 0], period=360)
    ends = np.cumsum(rng.uniform(0.65, 0.9, looks))
    script = [Look(x, y, until) for (x, y), until in zip(aims.tolist(), ends.tolist(), strict=True)]
    chunks = render(script, SimSettings(rate_hz=rate_hz, seed=int(rng.integers(1 << 30))))
    rows = np.concatenate([chunk.samples.data[:, :3] for chunk in chunks])
    rows[:, 1] = (rows[:, 1] + 180) % 360 - 180
    return rows


def plant(
    folder: Path, viewers: int, types: int, rooms: int, seen: int, looks: int, seed: int, rate_hz: float = 120
) -> dict[str, int]:
    """Write `rooms/ROOM.png` and `gaze/VIEWER_ROOM.csv`; each viewer sees `seen` rooms. Returns the viewers' types."""
    rng = np.random.default_rng(seed)
    for name in ("rooms", "gaze"):
        (folder / name).mkdir(parents=True)
    layouts = []
    for index in range(rooms):
        picture, places = room(rng)
        cv2.imwrite(str(folder / "rooms" / f"room{index}.png"), picture)
        areas = (
            f'[[areas]]\nshape = "circle"\nname = "{kind}"\nx = {x}\ny = {y}\nradius = {RADIUS_DEG}\n'
            for kind, (x, y) in zip(KINDS, places, strict=True)
        )
        (folder / "rooms" / f"room{index}.toml").write_text("".join(areas))
        layouts.append(places)
    truth = {f"v{viewer:02}": viewer % types for viewer in range(viewers)}
    for name, favourite in truth.items():
        for index in rng.permutation(rooms)[:seen]:
            rows = watch(layouts[index], favourite, looks, rng, rate_hz)
            pl.DataFrame(rows, ["t", "x", "y"], orient="row").write_csv(folder / "gaze" / f"{name}_room{index}.csv")
    return truth
