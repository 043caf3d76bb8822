"""The rows of the paper's tables: their names and their weight files. Nothing here is slow to import."""

from dataclasses import dataclass
from enum import StrEnum

from station.mdhnd.codes import CODES, Code

# The variants hold a Face-CNN of their own, which learned on the crops of this pack's detector.
PACK = "builtin"


class Fusion(StrEnum):
    """Concatenation, the bilinear layer, or one trait hashed alone."""

    FCA = "fca"
    BLA = "bla"
    FACE = "face"
    IRIS = "iris"


class Decoding(StrEnum):
    NONE = "none"
    CONVENTIONAL = "conventional"
    UNTUNED = "untuned"
    JOINT = "joint"


def hash_part(fusion: Fusion, code: Code) -> str:
    """The result of step 1, which codes of one length share."""
    return f"mdh-{fusion}-{code.length}"


def decoder_part(code: Code) -> str:
    return f"nnd-{code.name}"


def joint_part(fusion: Fusion, code: Code) -> str:
    return f"mdhnd-{fusion}-{code.name}"


@dataclass(frozen=True)
class Variant:
    """A row of the tables, in one code's column. With no fusion, it anchors the desk's hash on that code."""

    row: str
    label: str
    fusions: tuple[Fusion, ...]
    decoding: Decoding
    code: Code

    @property
    def name(self) -> str:
        return f"{self.row}-{self.code.name}"


_FUSED, _APART = (Fusion.FCA, Fusion.BLA), (Fusion.FACE, Fusion.IRIS)
_ROWS = [
    ("cnn-sum", "CNN-Sum", _APART, Decoding.NONE),
    ("cnn-major", "CNN-Major", _APART, Decoding.NONE),
    ("iris-cnn", "Iris-CNN", (Fusion.IRIS,), Decoding.NONE),
    ("face-cnn", "Face-CNN", (Fusion.FACE,), Decoding.NONE),
    *(
        (row.format(fusion), label.format(fusion.upper()), (fusion,), decoding)
        for row, label, decoding in (
            ("mdh-{}", "MDH-{}", Decoding.NONE),
            ("mdh-{}-ext", "MDH-{}+Ext.Decoder", Decoding.CONVENTIONAL),
            ("mdh-{}-nnd", "MDH-{}+NND", Decoding.UNTUNED),
            ("mdhnd-{}", "MDHND-{}", Decoding.JOINT),
        )
        for fusion in _FUSED
    ),
    ("anchored", "Anchored", (), Decoding.UNTUNED),
]
VARIANTS = {variant.name: variant for variant in (Variant(*row, code) for row in _ROWS for code in CODES.values())}
