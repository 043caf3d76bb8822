"""Changes of light and optics that leave a person who they are."""

import cv2
import numpy as np

from station.support.arrays import Array, Image
from station.training.loop import Random


def smooth_field(random: Random, shape: tuple[int, ...], cells: tuple[int, int] = (3, 3)) -> Array:
    """Gaussian noise that varies slowly over an image; `cells` is (rows, columns)."""
    coarse = random.standard_normal(cells, dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def relit(random: Random, image: Image, strength: float = 1) -> Array:
    """Gamma, uneven light, colour cast and gain, as floats in 0–255."""
    gamma = np.exp(random.normal(0, 0.28 * strength))
    pixels: Array = cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** gamma).astype(np.float32))
    light = np.exp(smooth_field(random, image.shape) * random.uniform(0, 0.3 * strength))
    if image.ndim == 3:
        saturation = 0 if random.random() < 0.12 else random.uniform(0.5, 1.3)
        mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
        pixels = cv2.transform(pixels, mix * np.exp(random.normal(0, 0.09 * strength, (3, 1))))
        light = cv2.merge([light] * 3)
    return np.minimum(pixels * light * np.float32(random.uniform(0.55, 1.15)), 255).clip(0)


def degraded(random: Random, pixels: Array, blur: float, noise: float) -> Array:
    """Sometimes defocus or sharpening, sometimes sensor noise, each up to the given sigma."""
    chance = random.random()
    if chance < 0.45:
        soft = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.4, blur), sigmaY=random.uniform(0.4, blur))
        pixels = soft if chance < 0.35 else 2 * pixels - soft
    if random.random() < 0.35:
        pixels = pixels + random.standard_normal(pixels.shape, dtype=np.float32) * np.float32(random.uniform(0, noise))
    return pixels.clip(0, 255)
