"""The one way from pixels to samples, for the desk, the evaluation and calibration alike."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from station.capture.images import as_image
from station.domain.traits import Trait
from station.pipeline.face.align import core
from station.pipeline.face.reader import FaceReader, FaceSample
from station.pipeline.iris.reader import EyeSample, IrisReader
from station.pipeline.iris.texture import texture
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array, Image

Sample = FaceSample | EyeSample


def network_input(sample: Sample) -> Array:
    """What the Face-CNN or the Iris-CNN sees of a sample."""
    return texture(sample.strip).astype(np.float16) if isinstance(sample, EyeSample) else core(sample.crop)


class Encoder:
    """Loads each trait's networks when they are first needed."""

    def __init__(self, files: ModelFiles, pack: str) -> None:
        self._files, self._pack = files, pack

    @cached_property
    def faces(self) -> FaceReader:
        return FaceReader(self._files, self._pack)

    @cached_property
    def eyes(self) -> IrisReader:
        return IrisReader(self._files)

    def load(self) -> None:
        """Load every network now, so that the first visitor does not wait."""
        _ = self.faces, self.eyes

    def flipped(self, samples: Mapping[Trait, Sample]) -> dict[Trait, list[Array]]:
        """The embeddings of the eyes among some samples, as `IrisReader.flipped` gives them."""
        return {trait: self.eyes.flipped(one) for trait, one in samples.items() if isinstance(one, EyeSample)}

    def read(self, trait: Trait, source: Path | str | Image | Sample) -> Sample:
        """A sample of any quality. Raises CaptureError if the image holds none."""
        if trait is Trait.FACE and isinstance(source, FaceSample):
            if source.pack == self._pack:
                return source
            return replace(source, embedding=self.faces.embed(source.crop), pack=self._pack)
        if trait is not Trait.FACE and isinstance(source, EyeSample):
            return source
        frame = as_image(source)
        sample = self.faces.read(frame) if trait is Trait.FACE else self.eyes.read(frame)
        return replace(sample, origin=hashlib.sha256(frame.data).digest())
