"""Whether a face carries any identity. Those that do not are embedded in a few places, whoever they show."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from station.runtime.model_files import calibration_in
from station.support.arrays import Array

_ARRAYS = ("centres", "mean", "limits")
# Closenesses, and the lengths of embeddings at them.
_LENGTHS = (0.7, 1, 1.5), (1, 0.75, 0.5)


def most_closeness(cause: str) -> float:
    """A turned face has been set right by now. What still lies there, such as a drawing, is discounted instead."""
    return 1.5 if cause == "turned" else 1


def discounted(embedding: Array, closeness: float) -> Array:
    """Shortened as it nears a ruin. Where both of a pair are short, their agreement counts for less."""
    return embedding * np.float32(np.interp(closeness, *_LENGTHS))


@dataclass(frozen=True)
class Ruins:
    """The `centres` of faces that were ruined, each by one of `causes`, and the `mean` of sound faces.

    All are averages over many people. `limits` are how far towards each centre a face may lie.
    """

    causes: list[str]
    centres: Array
    mean: Array
    limits: Array

    def closeness(self, embeddings: Array) -> Array:
        """N×centres: how far each embedding lies from the mean towards each centre, where 1 is the limit."""
        directions = self.centres - self.mean
        return np.asarray((embeddings - self.mean) @ directions.T / np.linalg.norm(directions, axis=1) / self.limits)

    def nearest(self, embedding: Array) -> tuple[str, float]:
        """The likeliest cause of ruin, and the closeness to it."""
        (closeness,) = self.closeness(embedding)
        return self.causes[closeness.argmax()], float(closeness.max())

    @classmethod
    def load(cls, path: Path) -> Ruins:
        with calibration_in(path) as saved:
            return cls(saved["causes"], *(np.array(saved[name]) for name in _ARRAYS))

    def save(self, path: Path) -> None:
        places = {name: getattr(self, name).astype(float).round(4).tolist() for name in _ARRAYS}
        path.write_text(json.dumps({"causes": self.causes, **places}) + "\n", encoding="utf-8")
