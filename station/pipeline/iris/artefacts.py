"""Taking out what a sensor or a printer adds to a picture. It is alike on every eye, so strangers would share it."""

from functools import lru_cache

import cv2
import numpy as np

from station.support.arrays import Array, Image

# Two fields of a video frame disagree if neighbouring rows differ so much more than rows of one field.
_COMBED = 1.1
# A frequency is a regular pattern's if it is so many times as strong as those around it.
_PEAK = 5.5
_NEIGHBOURS = (15, 15)
# Slower waves than this many across a crop are shading.
_LEAST_CYCLES = 5
_MOST_PASSES = 3


def deinterlaced(frame: Image) -> Image:
    """One field of a grey frame whose two fields show different moments; any other frame as it is."""
    columns = frame[:, :: 1 + frame.shape[1] // 64].astype(np.int16)
    if (
        len(frame) < 4
        or np.abs(columns[1:] - columns[:-1]).mean() <= _COMBED * np.abs(columns[2:] - columns[:-2]).mean()
    ):
        return frame
    field = frame.copy()
    field[1:-1:2] = cv2.addWeighted(frame[:-2:2], 0.5, frame[2::2], 0.5, 0)
    return field


def without_regular_patterns(crop: Image) -> Image:
    """A square crop less its bands, grids and halftones, which are narrow peaks of its spectrum."""
    side = len(crop)
    pixels, (window, fast) = crop.astype(np.float32), _masks(side)
    # The straight edge of the black beyond the frame would pass for a band.
    seen, reach = (cv2.erode(crop, np.ones((5, 5), np.uint8)) > 0).astype(np.float32), (side // 8 | 1,) * 2
    share_seen = cv2.blur(seen, reach) + 1e-3
    for _ in range(_MOST_PASSES):
        detail = seen * (pixels - cv2.blur(pixels * seen, reach) / share_seen)
        # The edges of pupil and lashes would drown a faint pattern.
        bound = 4 * float(np.median(np.abs(detail[::5, ::5]))) + 1
        padded = cv2.copyMakeBorder(detail.clip(-bound, bound), 0, len(window) - side, 0, len(window) - side, 0)
        spectrum = cv2.dft(padded * window, flags=cv2.DFT_COMPLEX_OUTPUT)
        strength = cv2.magnitude(*cv2.split(spectrum))
        peaks = (strength > _PEAK * cv2.blur(strength, _NEIGHBOURS) + 1) & fast
        if not peaks.any():
            break
        wrapped = cv2.dilate(np.pad(peaks, 2, "wrap").view(np.uint8), np.ones((5, 5), np.uint8))[2:-2, 2:-2]
        pixels -= cv2.idft(spectrum * wrapped[..., None], flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[:side, :side]
    return cv2.convertScaleAbs(np.maximum(pixels, 0) * (crop > 0))


@lru_cache(64)
def _masks(side: int) -> tuple[Array, Array]:
    """A window that is flat over the iris and padded to a size that transforms fast; and the frequencies to look at."""
    size = cv2.getOptimalDFTSize(side)
    edge = np.sin(np.pi / 2 * np.interp(np.arange(size), np.array([0, 0.1, 0.9, 1]) * side, [0, 1, 1, 0])) ** 2
    cycles = np.fft.fftfreq(size) * side
    return np.outer(edge, edge).astype(np.float32), np.hypot(cycles, cycles[:, None]) >= _LEAST_CYCLES
