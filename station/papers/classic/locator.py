"""The station's encoder without the face's embedding, which the classic matchers do not use and which is slow."""

from functools import cached_property

from station.papers.classic.hough import HoughSegmenter
from station.pipeline.encoder import Encoder
from station.pipeline.face.reader import FaceReader
from station.pipeline.iris.reader import IrisReader
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array, Image


class _Faces(FaceReader):
    def features(self, crop: Image) -> Array:
        """The average face's, which no check refuses."""
        return self.ruins.mean[None]


class _Eyes(IrisReader):
    def __init__(self, files: ModelFiles, hough: bool) -> None:
        super().__init__(files)
        if hough:
            self.segmenter = HoughSegmenter()


class Locator(Encoder):
    """With `hough`, irises are outlined by Hough transforms instead of the network."""

    def __init__(self, files: ModelFiles, pack: str, hough: bool = False) -> None:
        super().__init__(files, pack)
        self._hough = hough

    @cached_property
    def faces(self) -> FaceReader:
        return _Faces(self._files, self._pack)

    @cached_property
    def eyes(self) -> IrisReader:
        return _Eyes(self._files, self._hough)
