"""From a frame to an eye sample."""

from dataclasses import dataclass

import numpy as np

from station.domain.sources import Provenance
from station.errors import CaptureError
from station.pipeline.iris.artefacts import deinterlaced
from station.pipeline.iris.assess import PATTERNED_LENS, VISIBLE_LIGHT, assess, skin_colour
from station.pipeline.iris.locate import locate, set_right
from station.pipeline.iris.segmenter import Outline, Segmenter
from station.pipeline.iris.strip import WIDTH, Strip, unwrap
from station.pipeline.iris.texture import texture
from station.pipeline.loading import load_network
from station.pipeline.quality import Quality
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array, Image

# With less of the strip than this there is nothing to embed, whatever the quality gate allows.
LEAST_STRIP = 0.05
# Strangers agree by chance more the less of their irises shows, as the root of the area (Daugman). So an embedding
# of less of the strip than this is shortened, and weighs less.
_OPEN_STRIP = 0.7


@dataclass(frozen=True)
class EyeSample(Provenance):
    """`embedding` is turns×1024: a vector for each turn of the eye, upright in the middle, of length 1 for an open eye.

    `to_frame` maps the crop into its frame.
    """

    crop: Image
    outline: Outline
    strip: Strip
    quality: Quality
    embedding: Array
    to_frame: Array | None = None


class IrisReader:
    def __init__(self, files: ModelFiles) -> None:
        self.segmenter = Segmenter.load(files.path("iris-segmenter.safetensors"))
        self.network = load_network("iris-cnn", files.path("iris-cnn.safetensors"))

    def read(self, frame: Image) -> EyeSample:
        try:
            eye = locate(self.segmenter, frame)
        except CaptureError:
            if skin_colour(frame) > VISIBLE_LIGHT.most:
                raise VISIBLE_LIGHT.reason.refusal() from None
            raise
        strip = unwrap(eye.crop, eye.outline)
        embedding, pattern = self._embed(strip)
        quality = assess(frame, eye, strip, pattern)
        if strip.mask.mean() < LEAST_STRIP and quality.broken:
            raise quality.broken.reason.refusal()
        return EyeSample(eye.crop, eye.outline, strip, quality, embedding, eye.to_frame)

    def embed(self, strip: Strip) -> Array:
        return self._embed(strip)[0]

    def embed_stored(self, crop: Image, stored: Outline) -> Array | None:
        """Embed a stored crop, set right if it was enrolled turned or squeezed. None if a lens's print is all it shows.

        Its stored outline serves if today's segmenter finds none, so no sample is lost.
        """
        eye = set_right(self.segmenter, deinterlaced(crop), stored.limbus)
        if eye and eye.outline.flaws["lens"] > PATTERNED_LENS.most:
            return None
        return self.embed(unwrap(eye.crop, eye.outline) if eye else unwrap(crop, stored))

    def flipped(self, sample: EyeSample) -> list[Array]:
        """The embeddings that the eye would have if it were mirrored, on its head, or both."""
        planes = np.stack([sample.strip.pixels, sample.strip.mask])
        # A strip starts at three o'clock, so running it backwards flips the eye top to bottom.
        backwards = np.roll(planes[..., ::-1], 1, axis=-1)
        flips = np.roll(backwards, WIDTH // 2, axis=-1), np.roll(planes, WIDTH // 2, axis=-1), backwards
        return [self.embed(Strip(pixels, mask > 0)) for pixels, mask in flips]

    def _embed(self, strip: Strip) -> tuple[Array, float]:
        (embedding,), (pattern,) = self.network(texture(strip)[None])
        return embedding * min(1, float(strip.mask.mean()) / _OPEN_STRIP) ** 0.5, float(pattern)
