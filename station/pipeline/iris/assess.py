"""Iris quality, after the measures of ISO/IEC 29794-6, and the limits that the desk puts on them."""

import cv2
import numpy as np

from station.domain.reasons import Reason
from station.pipeline.iris.locate import MIN_DIAMETER, LocatedEye
from station.pipeline.iris.strip import HEIGHT, Strip
from station.pipeline.quality import Limit, Meter, Quality
from station.support.arrays import Array, Image
from station.support.language import tr

VISIBLE_LIGHT = Limit("skin colour", Reason.VISIBLE_LIGHT, most=0.025)
PATTERNED_LENS = Limit("lens", Reason.PATTERNED_LENS, most=0.9)
# From this chance of a lens, of glare or of movement, and from bands this strong, nearly all of the pattern must show.
_SUSPECT, _BANDED = 0.5, 6
LIMITS = (
    VISIBLE_LIGHT,
    PATTERNED_LENS,
    Limit("lens", Reason.PATTERNED_LENS, most=_SUSPECT, explains=True),
    Limit("stretch", Reason.EYE_OFF_AXIS, most=0.45),
    Limit("turn", Reason.EYE_TURNED, most=0),
    Limit("noise", Reason.EYE_GRAINY, most=20),
    Limit("burnt", Reason.EYE_BRIGHT, most=0.35, explains=True),
    Limit("glare", Reason.GLARE, most=_SUSPECT, explains=True),
    Limit("brightness", Reason.EYE_DARK, least=15, explains=True),
    Limit("banding", Reason.EYE_BANDED, most=_BANDED, explains=True),
    Limit("motion", Reason.EYE_MOVING, most=_SUSPECT, explains=True),
    Limit("usable area", Reason.IRIS_COVERED, least=0.25),
    Limit("dilation", Reason.PUPIL_WIDE, most=0.75),
    Limit("dilation", Reason.PUPIL_NARROW, least=0.12),
    Limit("pupil past lids", Reason.PUPIL_COVERED, least=0.15, explains=True),
    Limit("pupil contrast", Reason.PUPIL_FAINT, least=0.15, explains=True),
    Limit("sharpness", Reason.IRIS_BLURRED, least=0.2, explains=True),
    Limit("sharpness", Reason.IRIS_BLURRED, least=0.09),
    Limit("signs of a print", Reason.EYE_PRINTED, most=1),
    Limit("pattern", Reason.LITTLE_PATTERN, least=0.5),
    Limit("pattern past flaws", Reason.LITTLE_PATTERN, least=0.85),
)
METERS = (
    Meter("radius", tr("Size"), good=100, poor=MIN_DIAMETER / 2),
    Meter("usable area", tr("Openness"), good=0.9),
    Meter("sharpness", tr("Sharpness"), good=0.6),
    Meter("pattern", tr("Pattern"), good=0.9),
)
_NARROW = 0.55
_WHITE = 250
# As shares of the skin's level: a pupil that is grey, a highlight that is dull, and a printer's screen that shows.
_GREY_PUPIL, _DULL_HIGHLIGHT, _SCREEN = 0.3, 1.1, 0.03
# A highlight of this level may have been cut off by the sensor, so it is not dull.
_SATURATED = 245
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
# What white noise of one grey level adds to the measure of sharpness.
_NOISE_GAIN = 0.08
_SIDEWAYS = np.radians(np.r_[-15:31:3, 150:196:3])
_ALL_ROUND = np.radians(np.arange(0, 360, 10))


def skin_colour(frame: Image) -> float:
    """By what share red exceeds green and green exceeds blue, as on skin of any shade. Infrared has no such colour."""
    if frame.ndim == 2:
        return 0
    red, green, blue = frame[::8, ::8].mean(axis=(0, 1))
    return float(min(red - green, green - blue) / (green + 1))


def assess(frame: Image, eye: LocatedEye, strip: Strip, pattern: float) -> Quality:
    """`pattern` is the length of the Iris-CNN's map. Two pictures of an eye agree as the product of theirs."""
    pupil, limbus = eye.outline.pupil, eye.outline.limbus
    dilation = pupil.radius / limbus.radius
    # Outer rows of the strip stand for more of the ring's area.
    areas = np.linspace(dilation, 1, HEIGHT)
    iris_level = float(np.median(strip.pixels[strip.mask][::7])) if strip.mask.any() else 0.0
    pupil_level = _level(eye.crop, pupil.x, pupil.y, 0.75 * pupil.radius, _ALL_ROUND)
    sclera_level = _level(eye.crop, limbus.x, limbus.y, 1.12 * limbus.radius, _SIDEWAYS)
    suspect = max(eye.outline.flaws.values()) > _SUSPECT or eye.banding > _BANDED
    measures = {
        "usable area": float(np.average(strip.mask.mean(axis=1), weights=areas)),
        "radius": eye.limbus.radius,
        "skin colour": skin_colour(frame),
        "stretch": float(np.log(np.linalg.cond(eye.to_frame[:, :2]))),
        "turn": abs(eye.outline.turn),
        "brightness": iris_level,
        "burnt": float((eye.crop[::4, ::4] >= _WHITE).mean()),
        **eye.outline.flaws,
        "dilation": dilation,
        "pattern": pattern,
        "banding": eye.banding,
        "signs of a print": _signs_of_a_print(eye),
        "pattern past flaws": pattern if suspect else 1,
        "noise": (noise := _noise(eye)),
        "sharpness": 100 * _sharpness(strip, noise) / (_range(eye.crop) + 1),
        "pupil contrast": (iris_level - pupil_level) / (abs(sclera_level - pupil_level) + 1),
        "sclera contrast": (sclera_level - iris_level) / (sclera_level + iris_level + 1),
    }
    # In a narrow eye, a pupil that does not stand out is behind the lid.
    measures["pupil past lids"] = measures["pupil contrast"] if measures["usable area"] < _NARROW else 1
    return Quality.judged(measures, LIMITS, METERS)


def _signs_of_a_print(eye: LocatedEye) -> int:
    """Ink is not as black as a pupil, paper is no brighter in the highlight than beside it, and a printer leaves dots.

    A real eye on a poor sensor may show any one of these.
    """
    crop = eye.crop[::2, ::2]
    rows, columns = (2 * axis for axis in np.ogrid[: crop.shape[0], : crop.shape[1]])
    pupil, disc = (
        crop[np.hypot(columns - edge.x, rows - edge.y) < max(2, share * edge.radius)]
        for edge, share in ((eye.outline.pupil, 0.8), (eye.outline.limbus, 1))
    )
    if not (pupil.size and disc.any()):
        return 0
    skin = float(np.percentile(crop[crop > 0], 90))
    is_grey = np.percentile(pupil, 25) > _GREY_PUPIL * skin
    is_dull = disc.max() < min(_DULL_HIGHLIGHT * skin, _SATURATED)
    return int(is_grey) + int(is_dull) + int(eye.banding > _SCREEN * skin)


def _level(crop: Array, x: float, y: float, radius: float, angles: Array) -> float:
    points = np.round([y + radius * np.sin(angles), x + radius * np.cos(angles)]).astype(int).clip(0, len(crop) - 1)
    return float(np.median(crop[points[0], points[1]]))


def _range(crop: Image) -> float:
    """From the pupil's grey level to the skin's. Sharpness is a percentage of it, so a flat sensor is not blurred."""
    seen = crop[::3, ::3]
    return float(np.ptp(np.percentile(seen[seen > 0], (3, 90)))) if seen.any() else 0


def _noise(eye: LocatedEye) -> float:
    """The sensor's noise in grey levels, after Immerkær: from a filter that smooth texture does not pass."""
    residue = cv2.sepFilter2D(eye.crop, cv2.CV_32F, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)[eye.outline.usable]
    return float(np.abs(residue).mean() * (np.pi / 2) ** 0.5 / 6) if len(residue) else 0.0


def _sharpness(strip: Strip, noise: float) -> float:
    """The strength of the texture that matching uses, in grey levels. Noise does not count as texture."""
    inside = cv2.erode(strip.mask.astype(np.uint8), np.ones((5, 15), np.uint8)) > 0
    pixels = strip.pixels.astype(np.float32)
    detail = cv2.GaussianBlur(pixels, (0, 0), 1.2, sigmaY=1.5) - cv2.GaussianBlur(pixels, (0, 0), 3, sigmaY=1.5)
    strength = float(np.median(np.abs(detail[inside][::5]))) if inside.any() else 0.0
    return max(0, strength**2 - (_NOISE_GAIN * noise) ** 2) ** 0.5
