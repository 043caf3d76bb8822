"""The one way from pixels to samples, for the desk, the evaluation and calibration alike."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from station.capture.images import as_image
from station.domain.traits import Trait
from station.pipeline.face.align import core
from station.pipeline.face.reader import FaceReader, FaceSample
from station.pipeline.iris.reader import EyeSample, IrisReader
from station.pipeline.iris.texture import texture
from station.runtime.batching import held
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array, Image
from station.support.cores import shared_property

Sample = FaceSample | EyeSample
# An image file, pixels, or a sample that was read before.
Readable = Path | str | Image | Sample


def network_input(sample: Sample) -> Array:
    """What the Face-CNN or the Iris-CNN sees of a sample."""
    return texture(sample.strip).astype(np.float16) if isinstance(sample, EyeSample) else core(sample.crop)


class Encoder:
    """Loads each trait's networks when they are first needed."""

    def __init__(self, files: ModelFiles, pack: str) -> None:
        self._files, self._pack = files, pack

    @shared_property
    def digest(self) -> str:
        return self._files.digest(self._pack)

    @shared_property
    def faces(self) -> FaceReader:
        return FaceReader(self._files, self._pack)

    @shared_property
    def eyes(self) -> IrisReader:
        return IrisReader(self._files)

    def load(self) -> None:
        """Load every network now, so that the first visitor does not wait."""
        _ = self.faces, self.eyes

    def flipped(self, samples: Mapping[Trait, Sample]) -> dict[Trait, list[Array]]:
        """The embeddings of the eyes among some samples, as `IrisReader.flipped` gives them."""
        return {trait: self.eyes.flipped(one) for trait, one in samples.items() if isinstance(one, EyeSample)}

    def read(self, trait: Trait, given: Readable) -> Sample:
        """A sample of any quality. Raises CaptureError if the image holds none."""
        if isinstance(given, FaceSample if trait is Trait.FACE else EyeSample):
            return self._current(given)
        pixels = held(as_image(given, trait))
        sample = self.faces.read(pixels) if trait is Trait.FACE else self.eyes.read(pixels)
        return replace(sample, origin=hashlib.sha256(pixels.data).digest(), weights=self.digest)

    def _current(self, sample: Sample) -> Sample:
        """A sample that other weights embedded is embedded again."""
        if sample.weights == self.digest:
            return sample
        embedding = self.faces.embed(sample.crop) if isinstance(sample, FaceSample) else self.eyes.embed(sample.strip)
        return replace(sample, embedding=embedding, weights=self.digest)
