"""Where the participant looks: on the screen and its picture, or on an equirectangular map for a headset."""

import math
import time
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QTransform

from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.events.structure import StructureEvent
from streamgaze.monitor import marks, theme
from streamgaze.monitor.history import History, T, X, Y
from streamgaze.monitor.layer import Canvas, Kept, Layer, style_plot
from streamgaze.monitor.overlays import Clusters, Heat, Plane, area_outline
from streamgaze.monitor.pictures import Pictures, Read
from streamgaze.monitor.session import Session, Stop, plain
from streamgaze.monitor.theme import brush, pen
from streamgaze.stimulus.placing import Box, Choice, place

LAYERS = ("scanpath", "clusters", "areas", "structure", "heat")
TRAIL_S, LANDING_S, TURN_S = 0.7, 0.5, 2.0

_TRAIL_POINTS = 200
_HULLS_EVERY_S, _HEAT_EVERY_S = 0.1, 0.4
_MAX_NAMED_AREAS = 60
_INSET = 0.36  # of the view's width, for a structure that is not in the gaze's frame
_SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
_HEAT_COLOURS = np.column_stack(
    [
        pg.colormap.get("inferno").getLookupTable(0.25, 1.0, 256, alpha=False),
        np.minimum(np.arange(256) * 4, 200).astype(np.uint8),
    ]
)


class GazeView(pg.PlotWidget):  # type: ignore[misc]
    """`refresh` copies what is to be drawn, so a view that is not refreshed stays as it was, even when zoomed."""

    def __init__(self, pictures: Pictures) -> None:
        super().__init__(background=theme.PANEL)
        self.layers = set(LAYERS) - {"heat"}
        self._pictures = pictures
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        style_plot(self.plotItem)
        self.plotItem.layout.setContentsMargins(2, 8, 8, 2)
        self.plotItem.getAxis("left").setWidth(34)
        self.plotItem.getAxis("bottom").setHeight(17)
        view = self.plotItem.vb
        view.setAspectLocked()
        # Each is drawn over the one before, and changes more often.
        self._scene, self._analysis = Kept(self._draw_scene), Kept(self._draw_analysis)
        self._live = Layer(view, self._draw_live)
        self._zoomed = False
        view.sigRangeChangedManually.connect(lambda: setattr(self, "_zoomed", True))
        view.sigResized.connect(lambda: None if self._zoomed else self._fit())
        self.configure(Config())

    def configure(self, config: Config) -> None:
        """Start afresh, for a daemon with these settings."""
        self._config, self.plane = config, Plane(config)
        self.heat, self._clusters = Heat(self.plane), Clusters(config)
        self.picture: QImage | None = None
        self.picture_box: Box | None = None
        self._placed = ""  # how the box is known, or why not
        self._choice = Choice(self._pictures.files)
        self._wanted: Path | None = None
        self.outlines: dict[str, Floats] = {}
        self.path: tuple[Stop, ...] = ()
        self.structure: StructureEvent | None = None
        self.hulls: list[Floats] = []
        self.trail: Floats = np.empty((0, 2))
        self.target: tuple[float, float] | None = None
        self.landing: tuple[float, float] | None = None
        self._fixating: tuple[float, float, float] | None = None
        self._inside: list[str] = []
        self._heat_image: QImage | None = None
        self._loading: Future[Read] | None = None
        self._areas: Any = ()
        self._pictured: Any = None
        self._heat_since: float | None = None
        self._hulls_due = self._heat_due = -math.inf
        self._fit()
        self.show_layers(self.layers)

    def show_layers(self, layers: set[str]) -> None:
        self.layers, self._heat_due = set(layers), -math.inf
        self._update_heat(time.monotonic())
        self._spoil_scene()
        self._live.update()

    def take(self, session: Session, samples: Floats) -> None:
        """The heat map gathers also while it is hidden or the view is paused."""
        if session.showing.since != self._heat_since:
            self._heat_since = session.showing.since
            self.heat.clear()
        self.heat.add(samples)

    def refresh(self, session: Session, history: History) -> None:
        now, wall = history.now(), time.monotonic()
        self._follow_areas(session)
        self._follow_picture(session)
        self._face(history.since(now - TURN_S)[X])
        self._update_heat(wall)
        path, structure = tuple(session.path), session.structure
        if path != self.path or structure is not self.structure:
            self.path, self.structure = path, structure
            self._analysis.spoil()
        if wall >= self._hulls_due and "clusters" in self.layers and "gct" in self._config.stages:
            self._hulls_due = wall + _HULLS_EVERY_S
            self.hulls = self._clusters.hulls(history.since(now - self._config.gct.window_s), history.period_s)
        recent = history.since(now - TRAIL_S)
        stride = 1 + recent.shape[1] // _TRAIL_POINTS
        recent = recent[:, (recent.shape[1] - 1) % stride :: stride]
        gaps = np.diff(recent[T], append=now) > history.gap_s + stride * history.period_s
        gaps[-1:] = now - history.newest_t > 4 * history.gap_s
        self.trail = np.insert(recent[X : Y + 1].T, np.flatnonzero(gaps) + 1, np.nan, 0)
        landing, start = session.landing, session.open.get("fixation")
        self.landing = (landing.x, landing.y) if landing and now - landing.t_decided < LANDING_S else None
        self._fixating = None
        if start and start.x is not None and start.y is not None and len(recent[T]):
            self._fixating = start.x, start.y, history.newest_t - start.t
        self.target, self._inside = session.target, list(session.inside)
        self._live.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._fit()

    def _ticks(self, half_deg: float) -> list[tuple[float, float]]:
        most = 4.5 if self.width() > 360 else 2.5  # on each side of zero
        step = next((step for step in (1, 2, 5, 10, 15, 30, 45) if half_deg / step <= most), 90)
        ticks = step * np.arange(-(half_deg // step), half_deg // step + 1) + 0.0
        return list(zip(ticks.tolist(), self.plane.scale(ticks).tolist(), strict=True))

    def _fit(self) -> None:
        self._zoomed = False
        x, y = self.plane.half
        across, up = map(self._ticks, self.plane.half_deg)
        if self.plane.turn:
            across = [(180 - (180 - tick - self.plane.turn) % 360, place) for tick, place in across]
        for side, ticks in (("bottom", across), ("left", up)):
            self.plotItem.getAxis(side).setTicks([[(place, f"{tick:g}°") for tick, place in ticks]])
        self.plotItem.vb.setRange(xRange=(-x, x), yRange=(-y, y), padding=0.005)

    def _face(self, azimuths: Floats) -> None:
        if (turn := self.plane.facing(azimuths)) != self.plane.turn:
            self.heat.turn(turn - self.plane.turn)
            self.plane.turn, self._heat_due = turn, -math.inf
            self._fit()
            self._spoil_scene()

    def _spoil_scene(self) -> None:
        self._scene.spoil()
        self._analysis.spoil()

    def _follow_areas(self, session: Session) -> None:
        if session.areas is not self._areas:
            self._areas = session.areas
            self.outlines = {area.name: area_outline(area, self._config.geometry) for area in session.areas}
            self._spoil_scene()

    def _follow_picture(self, session: Session) -> None:
        trial, shown = session.showing.trial, session.showing.shown
        if (scene := (trial, shown, session.structure and session.structure.mapped)) != self._pictured:
            source = session.status.source if session.status else ""
            replayed = source if Path(source).suffix else ""  # the source `mouse` does not show mouse.png
            self._wanted = self._choice.named(shown, trial, replayed) or self._choice.fallback
            self._pictured, self.picture, self.picture_box = scene, None, None
            self._spoil_scene()
        # One file at a time, so that quick markers pile up no work.
        if not self._wanted or (self._loading and not self._loading.done()):
            return
        self._loading = self._pictures.load(self._wanted)
        if self._loading.done():
            if problem := self._loading.exception():
                session.write("failed", str(problem))
            else:
                self.picture, size_px = self._loading.result()
                box, self._placed = place(self._wanted, size_px, shown, self._config)
                self.picture_box = box or (Box.centred(360, 180) if self.plane.headset else None)
            self._wanted = None
            self._spoil_scene()

    def _update_heat(self, wall: float) -> None:
        if "heat" in self.layers and wall >= self._heat_due:
            self._heat_due = wall + _HEAT_EVERY_S
            pixels = np.ascontiguousarray(_HEAT_COLOURS[(255 * np.sqrt(self.heat.density()[::-1])).astype(int)])
            self._heat_image = QImage(pixels.data, pixels.shape[1], len(pixels), QImage.Format.Format_RGBA8888).copy()
            self._analysis.spoil()

    def _draw_scene(self, canvas: Canvas) -> None:
        painter, field = canvas.painter, canvas.rectangle(self.plane.half)
        painter.fillRect(field, brush(theme.PLOT))
        painter.setPen(pen(theme.RULE, 1, 130))
        for _, x in self._ticks(self.plane.half_deg[0]):
            painter.drawLine(QLineF(x := canvas.point(np.array([x, 0])).x(), field.top(), x, field.bottom()))
        for _, y in self._ticks(self.plane.half_deg[1]):
            painter.drawLine(QLineF(field.left(), y := canvas.point(np.array([0, y])).y(), field.right(), y))
        painter.setPen(pen(theme.FAINT, dashed=not (self.plane.screen or self.plane.headset)))
        painter.drawRect(field)
        painter.setRenderHints(_SMOOTH)
        mapped = self._config.structure.corners or (self.structure and self.structure.mapped)  # it goes in the inset
        if self.picture and self.picture_box and not mapped:
            box = QRectF(*map(canvas.point, self.plane.scale(self.picture_box).reshape(2, 2))).normalized()
            painter.save()
            if self.plane.turn:
                painter.setClipRect(field)
            for shift in (-360, 0, 360) if self.plane.turn else (0,):  # a panorama comes round again
                across = float(canvas.scale[0]) * (shift - self.plane.turn)
                marks.picture(canvas, box.translated(across, 0), self.picture)
            painter.restore()
        elif self.picture and not mapped:
            marks.tag(canvas, field.topLeft() + QPointF(6, 6), f"No picture: {self._placed}", theme.MUTED)
        for name, outline in self.outlines.items() if "areas" in self.layers else ():
            painter.setPen(pen(theme.AREA, 1, 200))
            painter.setBrush(brush(theme.AREA, 14))
            marks.shape(canvas, self.plane, outline)
            if len(self.outlines) <= _MAX_NAMED_AREAS:
                corner = canvas.polygon(self.plane.copies(outline)[0]).boundingRect().topLeft()
                marks.tag(canvas, corner + QPointF(0, -17), plain(name), theme.AREA)

    def _draw_analysis(self, canvas: Canvas) -> None:
        self._scene.draw(canvas)
        canvas.painter.setRenderHints(_SMOOTH)
        if "heat" in self.layers and self._heat_image:
            canvas.painter.drawImage(canvas.rectangle(self.plane.half), self._heat_image)
        structure = self.structure if "structure" in self.layers else None
        if structure and not structure.mapped:
            marks.structure(canvas, self.plane, structure)
        if "scanpath" in self.layers:
            marks.scanpath(canvas, self.plane, self.path)
        if structure and not structure.mapped:
            marks.region_tags(canvas, self.plane, structure, brief=marks.is_small(canvas))
        elif structure and structure.size_deg:
            self._draw_inset(canvas, structure, np.divide(structure.size_deg, 2))

    def _draw_inset(self, canvas: Canvas, structure: StructureEvent, half: Floats) -> None:
        """The stimulus by itself, with the structure that was mapped onto it."""
        scale = min(_INSET * canvas.box.width() / half[0], 0.5 * canvas.box.height() / half[1]) / 2
        centre = canvas.box.topRight() + QPointF(-8 - scale * half[0], 8 + scale * half[1])
        transform = QTransform(scale, 0, 0, -scale, centre.x(), centre.y())
        inset = Canvas(canvas.painter, transform, QRectF(*(-half).tolist(), *(2 * half).tolist()))
        box, flat = inset.box, Plane(Config())
        canvas.painter.setPen(pen(theme.FAINT))
        canvas.painter.setBrush(brush(theme.WINDOW))
        canvas.painter.drawRect(box)
        if self.picture:
            marks.picture(canvas, box, self.picture)
        marks.structure(inset, flat, structure)
        marks.region_tags(inset, flat, structure, brief=True)
        marks.tag(canvas, box.bottomLeft() + QPointF(0, 2), "on the stimulus", theme.MUTED)

    def _draw_live(self, canvas: Canvas) -> None:
        painter, plane = canvas.painter, self.plane
        self._analysis.draw(canvas)
        painter.setRenderHints(_SMOOTH)
        painter.setPen(pen(theme.AREA))
        painter.setBrush(brush(theme.AREA, 50))
        for name in self._inside if "areas" in self.layers else ():
            if name in self.outlines:
                marks.shape(canvas, plane, self.outlines[name])
        if self._fixating and "scanpath" in self.layers:
            radius = marks.fixation_radius(canvas, plane, self._fixating[2])
            painter.setPen(pen(theme.CLASSES["fixation"], 2))
            painter.setBrush(brush(theme.CLASSES["fixation"], 40))
            painter.drawEllipse(canvas.point(plane.place(self._fixating[:2])), radius, radius)
        if self.target:
            marks.target(canvas, canvas.point(plane.place(self.target)))
        # A tracker's cluster can be smaller than the gaze's own dot, so the hull gets a rim.
        painter.setPen(theme.rim(theme.CLUSTER, 9, 130))
        painter.setBrush(brush(theme.CLUSTER, 130))
        for hull in self.hulls if "clusters" in self.layers else ():
            marks.shape(canvas, plane, hull)
            if (hull == hull[0]).all():
                painter.drawPoint(canvas.point(plane.place(hull[0])))
        if self.landing:
            marks.landing(canvas, canvas.point(plane.place(self.landing)))
        marks.trail(canvas, plane, self.trail)
        if len(self.trail) and np.isfinite(self.trail[-1, 0]):
            at, box = canvas.point(plane.place(self.trail[-1])), canvas.box.adjusted(6, 6, -6, -6)
            edge = QPointF(min(max(at.x(), box.left()), box.right()), min(max(at.y(), box.top()), box.bottom()))
            marks.gaze(canvas, edge, box.contains(at))
