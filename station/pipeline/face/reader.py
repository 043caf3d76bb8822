"""From a frame to a face sample, through either pack."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from station.domain.reasons import Reason
from station.domain.sources import Provenance
from station.pipeline.face.align import TEMPLATE, aligned, core, exposed
from station.pipeline.face.assess import FLAWS, assess
from station.pipeline.face.detector import Detector
from station.pipeline.face.identity import Ruins, discounted, most_closeness
from station.pipeline.face.locate import FaceDetector, find_faces
from station.pipeline.face.opencv_pack import SFace, YuNet
from station.pipeline.face.subject import subject_first
from station.pipeline.geometry import colour
from station.pipeline.loading import load_network
from station.pipeline.quality import Quality
from station.runtime import model_files
from station.runtime.model_files import ModelFiles
from station.support.arrays import Array, Image

_DARK_FRAME = 25
# A stored crop is aligned anew if its landmarks lie further than this from the template's, in its pixels.
_ASKEW = 7


@dataclass(frozen=True)
class FaceSample(Provenance):
    """`crop` is the aligned 160×160 face; `embedding` is 1×128, of length 1 if it is sound.

    `landmarks` are those of every face in the frame, the subject's first.
    """

    crop: Image
    quality: Quality
    embedding: Array
    landmarks: Array | None = None


class FaceReader:
    def __init__(self, files: ModelFiles, pack: str) -> None:
        self.pack, self._files = pack, files
        self._inspector = load_network("face-inspector", files.path("face-inspector.safetensors"))
        self.detector: FaceDetector = Detector(files.path("face-detector.safetensors"))
        self.network: Callable[[Array], list[Array]]
        if pack == "opencv":
            self.detector = YuNet(files.published(model_files.YUNET), self.detector)
            self.network = SFace(files.published(model_files.SFACE))
        else:
            self.network = load_network("face-cnn", files.path("face-cnn.safetensors"))

    @cached_property
    def ruins(self) -> Ruins:
        return Ruins.load(self._files.path(model_files.RUINS.format(pack=self.pack)))

    def detect(self, frame: Image) -> Array:
        """The landmarks of every face in an RGB frame, N×5×2, the subject's first."""
        return subject_first(find_faces(self.detector, frame), frame)

    def read(self, frame: Image) -> FaceSample:
        frame = colour(frame)
        faces = self.detect(frame)
        if not len(faces):
            dark = frame[::8, ::8].mean() < _DARK_FRAME
            raise (Reason.NO_FACE_IN_THE_DARK if dark else Reason.NO_FACE).refusal()
        crop = aligned(frame, faces[0])
        lit = exposed(crop)
        embedding, ruin = self._embed(lit)
        flaws = dict(zip(FLAWS, self._inspector(core(lit)[None])[0][0].tolist(), strict=True))
        return FaceSample(crop, assess(frame, faces, crop, lit, flaws, ruin), embedding, faces)

    def features(self, crop: Image) -> Array:
        """The encoder's own unit vector, 1×128."""
        return self._features(exposed(crop))

    def embed(self, crop: Image) -> Array:
        return self._embed(exposed(crop))[0]

    def embed_stored(self, crop: Image) -> Array | None:
        """Embed a stored crop, set right if it was enrolled turned. None if it carries no identity."""
        faces = self.detect(crop)
        if len(faces) and np.linalg.norm(faces[0] - TEMPLATE, axis=1).mean() > _ASKEW:
            crop = aligned(crop, faces[0])
        embedding, (cause, closeness) = self._embed(exposed(crop))
        return embedding if closeness <= most_closeness(cause) else None

    def _embed(self, lit: Image) -> tuple[Array, tuple[str, float]]:
        """For a crop as `exposed` gives it. Also the nearest ruin."""
        features = self._features(lit)
        cause, closeness = self.ruins.nearest(features)
        return discounted(features, closeness), (cause, closeness)

    def _features(self, lit: Image) -> Array:
        return self.network(core(lit)[None])[0]
