"""Drawn flaws for the tests and benchmarks. They are drawn apart from those that the networks were trained on.

Each takes a clean picture and the station's own reading of it, which tells where the face or the iris lies.
"""

import cv2
import numpy as np
import PIL.Image

from station.pipeline.face.align import alignment, face_size
from station.pipeline.geometry import colour, grey, moved, similarity, warp


def as_bytes(pixels, noise=0):
    random = np.random.default_rng(int(np.abs(pixels).sum()))
    return (pixels + random.normal(0, noise, pixels.shape)).round().clip(0, 255).astype(np.uint8)


def turned(degrees):
    def turn(image, _=None):
        side = round(np.hypot(*image.shape[:2]))
        centre = np.array(image.shape[1::-1]) / 2
        return warp(image, similarity(centre, (side / 2, side / 2), 1, degrees), (side, side))

    return turn


def resized(image, across, down=None):
    return cv2.resize(image, None, fx=across, fy=down or across, interpolation=cv2.INTER_AREA)


def waves(image, period, degrees):
    rows, columns = np.indices(image.shape[:2])
    return np.cos(2 * np.pi / period * ((columns + 1j * rows) * np.exp(1j * np.radians(degrees))).real)


def _at_size(image, face, between_eyes):
    return resized(image, between_eyes / face_size(face.landmarks[0]))


def _head(image, face, between_eyes, sides=(3, 3.8)):
    size = tuple(round(side * between_eyes) for side in sides)
    scale = between_eyes / face_size(face.landmarks[0])
    return warp(colour(image), similarity(face.landmarks[0].mean(axis=0), tuple(np.divide(size, 2)), scale), size)


def _pasted(size, shade, *parts):
    page = np.full((*size[::-1], 3), shade, np.uint8)
    for part, (left, top) in parts:
        page[top : top + part.shape[0], left : left + part.shape[1]] = part
    return page


def _card(image, face):
    ghost = as_bytes(colour(grey(_head(image, face, 64))) * 0.5 + 110)
    return _pasted((1000, 630), 220, (_head(image, face, 80), (30, 170)), (ghost, (560, 200)))


def _drawn_on(image, face, shapes):
    """`shapes` are shades, thicknesses and outlines in the aligned crop."""
    worn, to_frame = colour(image).copy(), cv2.invertAffineTransform(alignment(face.landmarks[0]))
    for shade, thickness, outline in shapes:
        points = [moved(np.array(outline), to_frame).round().astype(np.int32)]
        width = round(thickness * face_size(face.landmarks[0]) / 35)
        cv2.polylines(worn, points, True, shade, width) if thickness else cv2.fillPoly(worn, points, shade)
    return worn


_LENSES = [cv2.ellipse2Poly((x, 76), (14, 10), 0, 0, 360, 15) for x in (62, 98)]
_MASK = (170, 200, 220), 0, [(80, 84), (118, 92), (112, 128), (80, 144), (48, 128), (42, 92)]
_DARK_GLASSES = [((12, 12, 12), 0, lens) for lens in _LENSES]


def _in_blocks(image, face):
    small = _at_size(image, face, 7)
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)


# The owner should match on these.
ORDINARY_FACES = {
    "sideways": turned(270),
    "upside down": turned(180),
    "tilted": turned(35),
    "at a slant": turned(140),
    "on a card with a ghost portrait": _card,
    "small in a scan": lambda image, face: _pasted((2480, 3508), 245, (_head(image, face, 60), (1900, 200))),
    "far off": lambda image, face: _pasted((4000, 3000), 190, (_head(image, face, 36), (1500, 1700))),
    "filling the frame": lambda image, face: _head(image, face, 120, (2.4, 2.5)),
    "dim": lambda image, _: as_bytes(image * 0.16, 1),
    "in thick spectacles": lambda image, face: _drawn_on(image, face, [((20, 20, 20), 2, lens) for lens in _LENSES]),
}
# These should be refused, with these words.
POOR_FACES = {
    "masked": (lambda image, face: _drawn_on(image, face, [_MASK]), "covered"),
    "in dark glasses": (lambda image, face: _drawn_on(image, face, _DARK_GLASSES), "covered"),
    "masked, in dark glasses": (lambda image, face: _drawn_on(image, face, [_MASK, *_DARK_GLASSES]), "covered"),
    "blurred and noisy": (lambda *shot: as_bytes(cv2.GaussianBlur(_at_size(*shot, 40), (0, 0), 4.5), 7), "blurred"),
    "moving": (lambda *shot: cv2.blur(_at_size(*shot, 50), (23, 1)), "movement"),
    "grainy": (lambda *shot: as_bytes(_at_size(*shot, 35).astype(float), 60), "grainy"),
    "pixelated": (_in_blocks, "pixelated"),
    "dithered": (
        lambda *shot: np.asarray(PIL.Image.fromarray(_at_size(*shot, 48)).convert("1").convert("L")),
        "dither",
    ),
    "nearly black": (lambda image, _: image // 40, "too dark"),
    "three abreast": (lambda *shot: np.hstack([_head(*shot, 60)] * 3), "like size"),
}


def _places(image, eye):
    """Each pixel's place as x + iy, in radii from the iris's centre."""
    limbus, (rows, columns) = eye.outline.limbus.moved(eye.to_frame), np.indices(image.shape[:2])
    return (columns - limbus.x + 1j * (rows - limbus.y)) / limbus.radius


def lens(opacity, seed=0):
    """A print that is the same on every eye: a sum of waves, cut into ink and no ink."""
    random = np.random.default_rng(seed)
    directions = random.uniform(12, 45, 14) * np.exp(1j * random.uniform(0, np.pi, 14))

    def wear(image, eye):
        places, pixels = _places(image, eye), grey(image).astype(np.float32)
        ring = (np.abs(places) > 0.58) & (np.abs(places) < 1)
        ink = np.zeros(ring.shape, np.float32)
        ink[ring] = np.cos((places[ring, None] * directions).real + np.arange(14) ** 2).sum(axis=1) > 0.5
        return as_bytes(pixels + opacity * cv2.blur(ink, (3, 3)) * (0.4 * np.median(pixels[ring]) - pixels))

    return wear


def _glare(image, eye):
    return as_bytes(grey(image) + 15 + 380 / (1 + np.abs((_places(image, eye) - (0.35 + 0.2j)) / 0.62) ** 10))


def _visible(image, eye):
    brown = np.abs(_places(image, eye))[..., None] < 1
    return as_bytes(grey(image)[..., None] * np.where(brown, (0.4, 0.27, 0.2), (1, 0.8, 0.7)), 1.5)


def _grid(image):
    return np.maximum(waves(image, 19, 10), waves(image, 19, 100)) > 0.8


def _interlaced(image, _):
    return np.where(np.arange(len(image))[:, None] % 2, np.roll(grey(image), 11, axis=1), grey(image))


ORDINARY_EYES = {
    "sideways": turned(90),
    "upside down": turned(180),
    "at a slant": turned(-50),
    "looking aside": lambda image, _: resized(image, 0.78, 1),
    "in pixels that are not square": lambda image, _: resized(image, 1, 0.75),
    "interlaced": _interlaced,
    "behind faint bands": lambda image, _: as_bytes(grey(image) + 7 * waves(image, 14, 90)),
    "behind a faint halftone": lambda image, _: as_bytes(
        grey(image) + 11 * waves(image, 11, 30) * waves(image, 11, 120)
    ),
    "of low contrast": lambda image, _: as_bytes(grey(image) * 0.4 + 90, 0.7),
}
POOR_EYES = {
    "behind a grid": (lambda image, _: as_bytes(grey(image) * (1 - 0.6 * _grid(image))), "a grid"),
    "in a printed lens": (lens(0.7), "patterned contact lens"),
    "behind glare": (_glare, "Glare"),
    "overexposed": (lambda image, _: as_bytes(grey(image) * 3.5), "too bright"),
    "in visible light": (_visible, "visible light"),
    "looking away": (lambda image, _: resized(image, 0.58, 1), "looking away"),
    "moving": (lambda image, _: cv2.blur(image, (33, 1)), "movement"),
    "blurred, behind bands": (
        lambda image, _: as_bytes(cv2.GaussianBlur(grey(image), (0, 0), 7) + 4 * waves(image, 13, 0)),
        "blurred",
    ),
}
