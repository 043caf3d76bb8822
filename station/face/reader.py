"""From a frame to a face sample, through either pack."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from station import model_files
from station.arrays import Array, Image
from station.errors import CaptureError
from station.face.align import aligned, core, face_size
from station.face.assess import assess
from station.face.detector import Detector
from station.face.opencv_pack import SFace, YuNet
from station.geometry import colour
from station.language import tr
from station.model_files import ModelFiles
from station.quality import Quality
from station.runtime.own import own_network

_DARK_FRAME = 25


@dataclass(frozen=True)
class FaceSample:
    """`crop` is the aligned 160×160 face; `embedding` is 1×128, of unit length, and comes from `pack`.

    `landmarks` are those of every face in the frame, the subject's first. `origin` is the frame's digest.
    """

    crop: Image
    quality: Quality
    embedding: Array
    pack: str = ""
    landmarks: Array | None = None
    origin: bytes = b""


class FaceReader:
    def __init__(self, files: ModelFiles, pack: str) -> None:
        self.pack = pack
        self.detect: Callable[[Image], Array]
        self.network: Callable[[Array], list[Array]]
        if pack == "opencv":
            self.detect = YuNet(files.published(model_files.YUNET))
            self.network = SFace(files.published(model_files.SFACE))
        else:
            self.detect = Detector(files.path("face-detector.safetensors"))
            self.network = own_network("face-cnn", files.path("face-cnn.safetensors"))

    def read(self, frame: Image) -> FaceSample:
        frame = colour(frame)
        faces = self.detect(frame)
        if not len(faces):
            raise CaptureError(
                tr("No face was found. Look at the camera, upright and in good light."),
                tr("Too dark: add light") if frame[::8, ::8].mean() < _DARK_FRAME else tr("Look at the camera"),
            )
        ranks = prominence(faces, frame)
        faces = faces[np.argsort(-ranks)]
        subject = faces[0]
        rival = float(np.sort(ranks)[-2] / ranks.max()) if len(faces) > 1 else 0.0
        crop = aligned(frame, subject)
        return FaceSample(crop, assess(frame, subject, crop, rival), self.embed(crop), self.pack, faces)

    def embed(self, crop: Image) -> Array:
        return self.network(core(crop)[None])[0]


def prominence(faces: Array, frame: Image) -> Array:
    """The subject is the large face near the middle, never the one that matches best."""
    offsets = faces.mean(axis=1) / frame.shape[1::-1] - 0.5
    return np.asarray([face_size(face) for face in faces] * np.exp(-(offsets**2).sum(axis=1) / 0.14))
