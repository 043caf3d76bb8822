"""From a frame to an eye sample."""

from dataclasses import dataclass

from station.arrays import Array, Image
from station.errors import CaptureError
from station.iris.assess import assess
from station.iris.locate import locate
from station.iris.segmenter import Outline, Segmenter
from station.iris.strip import Strip, unwrap
from station.iris.texture import texture
from station.language import tr
from station.model_files import ModelFiles
from station.quality import Quality
from station.runtime.own import own_network

# With less of the strip than this there is nothing to embed, whatever the quality gate allows.
LEAST_STRIP = 0.05
# Strangers agree by chance more the less of their irises shows, as the root of the area (Daugman). So an embedding
# of less of the strip than this is shortened, and weighs less.
_OPEN_STRIP = 0.7


@dataclass(frozen=True)
class EyeSample:
    """`embedding` is turns×1024: a vector for each turn of the eye, upright in the middle, of length 1 for an open eye.

    `to_frame` maps the crop into its frame, and `origin` is the frame's digest.
    """

    crop: Image
    outline: Outline
    strip: Strip
    quality: Quality
    embedding: Array
    to_frame: Array | None = None
    origin: bytes = b""


class IrisReader:
    def __init__(self, files: ModelFiles) -> None:
        self.segmenter = Segmenter.load(files.path("iris-segmenter.safetensors"))
        self.network = own_network("iris-cnn", files.path("iris-cnn.safetensors"))

    def read(self, frame: Image) -> EyeSample:
        eye = locate(self.segmenter, frame)
        strip = unwrap(eye.crop, eye.outline)
        if strip.mask.mean() < LEAST_STRIP:
            raise CaptureError(
                tr("The eye is shut or covered. Open it wide and look at the camera."), tr("Open your eyes wider")
            )
        embedding, pattern = self._embed(strip)
        return EyeSample(eye.crop, eye.outline, strip, assess(eye, strip, pattern), embedding, eye.to_frame)

    def embed(self, crop: Image, stored: Outline) -> Array:
        """Embed a stored crop. Its stored outline serves if today's segmenter finds none, so no sample is lost."""
        return self._embed(unwrap(crop, self.segmenter.outline(crop) or stored))[0]

    def _embed(self, strip: Strip) -> tuple[Array, float]:
        (embedding,), (pattern,) = self.network(texture(strip)[None])
        return embedding * min(1, float(strip.mask.mean()) / _OPEN_STRIP) ** 0.5, float(pattern)
