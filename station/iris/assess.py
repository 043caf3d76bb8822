"""Iris quality, after the measures of ISO/IEC 29794-6, and the limits that the desk puts on them."""

import cv2
import numpy as np

from station.arrays import Array
from station.iris.locate import MIN_DIAMETER, LocatedEye
from station.iris.strip import HEIGHT, Strip
from station.language import tr
from station.quality import Limit, Meter, Quality

LIMITS = (
    Limit(
        "usable area",
        tr("Too little of the iris shows. Open the eye wide and look at the camera."),
        tr("Open your eyes wider"),
        least=0.3,
    ),
    Limit("dilation", tr("The pupil is too wide. Add light to the room."), tr("Too dark: add light"), most=0.75),
    Limit("dilation", tr("The pupil is too narrow. Dim the light."), tr("Too bright: lower the light"), least=0.12),
    Limit(
        "pupil past lids", tr("The lid covers the pupil. Open the eye wide."), tr("Open your eyes wider"), least=0.15
    ),
    Limit(
        "pupil contrast",
        tr("The pupil does not stand out from the iris. Use an infrared camera."),
        tr("Use an infrared camera"),
        least=0.15,
    ),
    Limit(
        "sharpness",
        tr("The iris is blurred or too dim. Hold still, and check the focus and the light."),
        tr("Hold still"),
        least=0.35,
    ),
    Limit(
        "pattern",
        tr("Too little of the iris's pattern shows. Open the eye wide, clear of the lashes, and hold still."),
        tr("Open your eyes wider"),
        least=0.5,
    ),
)
METERS = (
    Meter("radius", tr("Size"), good=100, poor=MIN_DIAMETER / 2),
    Meter("usable area", tr("Openness"), good=0.9),
    Meter("sharpness", tr("Sharpness"), good=1.5),
    Meter("pattern", tr("Pattern"), good=1),
)
_NARROW = 0.55
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
# What white noise of one grey level adds to the measure of sharpness.
_NOISE_GAIN = 0.08
_SIDEWAYS = np.radians(np.r_[-15:31:3, 150:196:3])
_ALL_ROUND = np.radians(np.arange(0, 360, 10))


def assess(eye: LocatedEye, strip: Strip, pattern: float) -> Quality:
    """`pattern` is the strength of the Iris-CNN's response, which is 1 for a typical eye."""
    pupil, limbus = eye.outline.pupil, eye.outline.limbus
    dilation = pupil.radius / limbus.radius
    # Outer rows of the strip stand for more of the ring's area.
    areas = np.linspace(dilation, 1, HEIGHT)
    iris_level = float(np.median(strip.pixels[strip.mask][::7])) if strip.mask.any() else 0.0
    pupil_level = _level(eye.crop, pupil.x, pupil.y, 0.75 * pupil.radius, _ALL_ROUND)
    sclera_level = _level(eye.crop, limbus.x, limbus.y, 1.12 * limbus.radius, _SIDEWAYS)
    measures = {
        "usable area": float(np.average(strip.mask.mean(axis=1), weights=areas)),
        "radius": limbus.moved(eye.to_frame).radius,
        "dilation": dilation,
        "pattern": pattern,
        "sharpness": _sharpness(strip, _noise(eye)),
        "pupil contrast": (iris_level - pupil_level) / (iris_level + pupil_level + 1),
        "sclera contrast": (sclera_level - iris_level) / (sclera_level + iris_level + 1),
    }
    # In a narrow eye, a pupil that does not stand out is behind the lid.
    measures["pupil past lids"] = measures["pupil contrast"] if measures["usable area"] < _NARROW else 1
    return Quality.judged(measures, LIMITS, METERS)


def _level(crop: Array, x: float, y: float, radius: float, angles: Array) -> float:
    points = np.round([y + radius * np.sin(angles), x + radius * np.cos(angles)]).astype(int).clip(0, len(crop) - 1)
    return float(np.median(crop[points[0], points[1]]))


def _noise(eye: LocatedEye) -> float:
    """The sensor's noise in grey levels, after Immerkær: from a filter that smooth texture does not pass."""
    residue = cv2.sepFilter2D(eye.crop, cv2.CV_32F, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)[eye.outline.usable]
    return float(np.median(np.abs(residue[::3])) / (6 * 0.6745)) if len(residue) else 0.0


def _sharpness(strip: Strip, noise: float) -> float:
    """The strength of the texture that matching uses, in grey levels. Noise does not count as texture."""
    inside = cv2.erode(strip.mask.astype(np.uint8), np.ones((5, 15), np.uint8)) > 0
    pixels = strip.pixels.astype(np.float32)
    detail = cv2.GaussianBlur(pixels, (0, 0), 1.2, sigmaY=1.5) - cv2.GaussianBlur(pixels, (0, 0), 3, sigmaY=1.5)
    strength = float(np.median(np.abs(detail[inside][::5]))) if inside.any() else 0.0
    return max(0, strength**2 - (_NOISE_GAIN * noise) ** 2) ** 0.5
