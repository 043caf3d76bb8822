"""Drawings of what lies over an iris and is not its own. Each is a square of coverage from 0 to 1, around the iris."""

import cv2
import numpy as np

from station.support.arrays import Array
from station.training.loop import Random

SIDE = 224
# The limbus's radius on a drawing.
RADIUS = 90
_Y, _X = (np.mgrid[:SIDE, :SIDE].astype(np.float32) - SIDE / 2) / RADIUS
_DISTANCE, _ANGLE = cv2.cartToPolar(_X, _Y)
_POLAR = (32, 180)


def lens_print(random: Random) -> tuple[Array, Array]:
    """The ink of a cosmetic lens, and the ring that is printed."""
    inner, outer = random.uniform(0.4, 0.75), random.uniform(0.92, 1.1)
    motif = _MOTIFS[random.integers(len(_MOTIFS))](random)
    if random.random() < 0.35:
        motif = motif + _MOTIFS[random.integers(len(_MOTIFS))](random) * random.uniform(0.3, 1)
    if random.random() < 0.4:
        # The print thickens towards a solid rim.
        motif = motif + (_DISTANCE - (inner + outer) / 2) * random.uniform(2, 8)
    ring = (inner < _DISTANCE) & (outer > _DISTANCE)
    ink = ((motif - random.uniform(-0.4, 0.8)) * random.choice([1, 3, 20]) + 0.5).clip(0, 1) * ring
    return cv2.GaussianBlur(ink.astype(np.float32), (0, 0), random.uniform(0.4, 1.1)), ring.astype(np.float32)


def _blotches(random: Random) -> Array:
    cells = round(np.exp(random.uniform(np.log(18), np.log(110))))
    return _noise(random, (cells, cells), (SIDE, SIDE))


def _fibres(random: Random) -> Array:
    """A painted iris."""
    polar = _noise(random, (int(random.integers(2, 12)), int(random.integers(24, 160))), _POLAR)
    return cv2.remap(polar, _ANGLE * np.float32((_POLAR[1] - 1) / 2 / np.pi), _DISTANCE * 24, cv2.INTER_LINEAR)


def _dots(random: Random) -> Array:
    return 2 * _waves(random, random.uniform(0.04, 0.2), crossed=True)


def _rosette(random: Random) -> Array:
    """Spokes, rings, spirals, or dots set in rings."""
    spokes = np.sin(int(random.integers(10, 90)) * _ANGLE + random.choice([0, 1]) * random.normal(0, 25) * _DISTANCE)
    rings = np.sin(_DISTANCE * 2 * np.pi / random.uniform(0.05, 0.25))
    return (1.4 * spokes, 2 * spokes * rings, spokes + rings, 1.4 * rings)[random.choice(4, p=(0.45, 0.3, 0.15, 0.1))]


_MOTIFS = (_blotches, _blotches, _fibres, _dots, _rosette)


def periodic(random: Random) -> Array:
    """A sensor's bands, a printer's screen or a mesh, from −1 to 1."""
    period, kind = np.exp(random.uniform(np.log(0.04), np.log(0.45))), random.random()
    if kind < 0.2:
        # Each row or column of the sensor has a gain of its own.
        lines = _noise(random, (round(2 * SIDE / RADIUS / period), 1), (SIDE, SIDE)) / 2
        return lines if random.random() < 0.5 else lines.T
    waves = _waves(random, period, crossed=kind > 0.55)
    if kind > 0.8:
        return np.asarray(2 * (np.abs(waves) * random.uniform(2, 6)).clip(0, 1) - 1)
    return (waves * random.choice([1, 1, 4])).clip(-1, 1)


def _waves(random: Random, period: float, crossed: bool) -> Array:
    angle = random.choice([0, np.pi / 2, np.pi / 4, random.uniform(0, np.pi)])
    cosine, sine = (float(part * 2 * np.pi / period) for part in (np.cos(angle), np.sin(angle)))
    waves = np.sin(_X * cosine + _Y * sine + float(random.uniform(0, 7)))
    return np.asarray(waves * np.sin(_Y * cosine - _X * sine + float(random.uniform(0, 7))) if crossed else waves)


def dirt(random: Random) -> Array:
    """Dust, smears, hairs and scratches on the camera's window, or lettering over the picture."""
    drawing, kind = np.zeros((SIDE, SIDE), np.uint8), random.random()
    if kind < 0.55:
        size = np.exp(random.uniform(np.log(1.5), np.log(11)))
        for centre in random.uniform(0, SIDE, (2 + round(random.uniform(30, 250) / size), 2)):
            axes = 2 * size * np.exp(random.normal(0, 0.35, 2))
            cv2.ellipse(drawing, (centre.tolist(), axes.tolist(), random.uniform(0, 180)), 255, -1)
    elif kind < 0.85:
        for _ in range(random.integers(2, 14)):
            curve = _curve(*random.uniform(-20, SIDE + 20, (3, 2)))
            cv2.polylines(drawing, [curve], False, 255, int(random.integers(1, 4)), cv2.LINE_AA)
    else:
        size = random.uniform(0.5, 1.3)
        for top in range(int(random.integers(20, 70)), SIDE, int(random.integers(30, 90))):
            letters = "".join(map(chr, random.integers(48, 91, 24)))
            cv2.putText(drawing, letters, (0, top), cv2.FONT_HERSHEY_SIMPLEX, size, 255, 2, cv2.LINE_AA)
    return _softened(drawing, random.uniform(0.5, 2.5 if kind < 0.55 else 1.2))


def lashes(random: Random, lid: float) -> Array:
    """Lashes that hang from a lid whose edge lies `lid` radii below the iris's centre."""
    drawing, lean = np.zeros((SIDE, SIDE), np.uint8), random.normal(0, 0.25)
    reach, fan = random.uniform(0.3, 1.1), random.uniform(0, 0.6)
    for x in random.uniform(-1.2, 1.2, random.integers(6, 60)):
        root = np.array([x, lid - 0.05 + 0.15 * x**2])
        fall = reach * random.uniform(0.35, 1) * np.array([lean + fan * x + random.normal(0, 0.15), 1])
        points = np.array([root, root + fall / 2 + random.normal(0, 0.04, 2), root + fall]) * RADIUS + SIDE / 2
        curve, shade = _curve(*points), int(random.integers(120, 256))
        cv2.polylines(drawing, [curve], False, shade, 1, cv2.LINE_AA)
        cv2.polylines(drawing, [curve[: random.integers(2, 7)]], False, shade, 2, cv2.LINE_AA)
    return _softened(drawing, random.uniform(0.5, 1.8))


def reflection(random: Random) -> Array:
    """A lamp, a window or a screen in the cornea or in a spectacle lens."""
    drawing = np.zeros((SIDE, SIDE), np.uint8)
    centre, sides = SIDE / 2 + random.normal(0, 0.5 * RADIUS, 2), RADIUS * np.exp(random.uniform(-1.2, 0.6, 2))
    box = centre.tolist(), sides.tolist(), random.uniform(0, 180)
    if random.random() < 0.6:
        cv2.ellipse(drawing, box, 255, -1)
    else:
        cv2.fillConvexPoly(drawing, cv2.boxPoints(box).round().astype(np.int32), 255)
    width = 1 + 2 * round(np.exp(random.uniform(0, 2.8)))
    return cv2.blur(cv2.blur(drawing, (width, width)), (width, width)) / np.float32(255)


def _curve(start: Array, control: Array, end: Array) -> Array:
    along = np.linspace(0, 1, 9)[:, None]
    return np.asarray((1 - along) ** 2 * start + 2 * along * (1 - along) * control + along**2 * end, np.int32)


def _noise(random: Random, cells: tuple[int, int], shape: tuple[int, int]) -> Array:
    return cv2.resize(random.standard_normal(cells, dtype=np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def _softened(drawing: Array, blur: float) -> Array:
    return cv2.GaussianBlur(drawing, (0, 0), blur) / np.float32(255)
