"""Banks of log-Gabor and Gabor filters, as gains over the frequencies of an image's Fourier transform."""

from functools import cache

import numpy as np
from scipy import fft

from station.support.arrays import Array

ORIENTATIONS = 8
# The paper's k/ω₀. It gives a bandwidth of two octaves.
_SHAPE = 0.55
_ANGULAR_SPREAD = np.pi / ORIENTATIONS / 1.2
_ANGLES = np.pi * np.arange(ORIENTATIONS)[:, None, None] / ORIENTATIONS


def log_gabor(frequency: Array, centre: float) -> Array:
    """G(ω) = exp(−ln²(ω/ω₀) / (2 ln²(k/ω₀))), which is 0 at ω = 0."""
    with np.errstate(divide="ignore"):
        return np.exp(-(np.log(frequency / centre) ** 2) / (2 * np.log(_SHAPE) ** 2))


@cache
def log_gabor_bank(shape: tuple[int, int], wavelengths: tuple[float, ...]) -> Array:
    """(scales·orientations)×height×width. Wavelengths are in pixels."""
    plane = _frequencies(shape)
    turned = np.angle(plane * np.exp(-1j * _ANGLES))
    angular = np.exp(-(turned**2) / (2 * _ANGULAR_SPREAD**2))
    return np.concatenate([log_gabor(abs(plane), 1 / length) * angular for length in wavelengths], dtype=np.float32)


@cache
def gabor_bank(shape: tuple[int, int], wavelengths: tuple[float, ...]) -> Array:
    """As `log_gabor_bank`. Each envelope's deviation is half a wavelength, and the gain at zero is taken away."""
    plane, filters = _frequencies(shape), []
    for length in wavelengths:
        centres, sharpness = np.exp(1j * _ANGLES) / length, (np.pi * length) ** 2 / 2
        at_zero = np.exp(-sharpness * (abs(plane) ** 2 + length**-2))
        filters.append(np.exp(-sharpness * abs(plane - centres) ** 2) - at_zero)
    return np.concatenate(filters, dtype=np.float32)


def responses(image: Array, bank: Array) -> Array:
    """The complex response of each filter, with the image taken as periodic."""
    return fft.ifft2(fft.fft2(image.astype(np.float32)) * bank, overwrite_x=True)


def _frequencies(shape: tuple[int, int]) -> Array:
    return fft.fftfreq(shape[1]) + 1j * fft.fftfreq(shape[0])[:, None]
