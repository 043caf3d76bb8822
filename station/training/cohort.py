"""A manifest's people as the networks see them, and their division between the steps of training."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from station.capture.manifest import Row
from station.domain.traits import Trait
from station.evaluation.pairs import read_row
from station.papers.mdhnd.network import TraitNetworks
from station.pipeline.encoder import Encoder, network_input
from station.pipeline.iris.texture import PHASES, STRIDE, TURNS
from station.runtime import networks
from station.runtime.batching import batch_map
from station.support.arrays import Array, upright_turn
from station.support.progress import Progress
from station.training.lists import members


@dataclass(frozen=True)
class Images:
    """Faces, or eyes. `sources` numbers the distinct faces or eyes; `turns` would bring each in line with its first."""

    pixels: Array
    embeddings: Array
    people: Array
    lines: Array
    sources: Array
    turns: Array

    def where(self, chosen: Array) -> Images:
        return Images(*(getattr(self, column.name)[chosen] for column in fields(self)))

    @cached_property
    def repeated(self) -> list[Array]:
        """The images of each face or eye that has more than one."""
        return [own for own in members(self.sources) if len(own) > 1]

    @cached_property
    def tensor(self) -> Tensor:
        return networks.tensor(self.embeddings)


@dataclass(frozen=True)
class Cohort:
    faces: Images
    eyes: Images

    def of(self, people: Array) -> Cohort:
        return Cohort(*(images.where(np.isin(images.people, people)) for images in (self.faces, self.eyes)))

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """For each eye whose row has a face: the number of that face, and of the eye."""
        eyes = np.flatnonzero(np.isin(self.eyes.lines, self.faces.lines))
        return np.searchsorted(self.faces.lines, self.eyes.lines[eyes]), eyes

    @property
    def subjects(self) -> Array:
        """The subject of each pair. The paper knows one eye of a person, so each eye makes a subject of its own."""
        return np.unique(self.eyes.sources[self.pairs[1]], return_inverse=True)[1]

    @property
    def complete_people(self) -> Array:
        """Those with two rows or more that have the face and the same eye."""
        eyes = self.eyes.where(self.pairs[1])
        return np.unique([eyes.people[own[0]] for own in eyes.repeated])

    def paired(self) -> tuple[Tensor, Tensor]:
        return self.faces.tensor[self.pairs[0]], self.eyes.tensor[self.pairs[1]]

    def through(self, nets: TraitNetworks, faces: bool = True) -> Cohort:
        """With the embeddings that these networks give."""
        face_embeddings = nets.embed_faces(self.faces.pixels).cpu().numpy() if faces else self.faces.embeddings
        eyes = replace(self.eyes, embeddings=nets.embed_eyes(self.eyes.pixels).cpu().numpy())
        return Cohort(replace(self.faces, embeddings=face_embeddings), eyes)

    def turned_alike(self, nets: TraitNetworks) -> Cohort:
        """With each eye's images in line, as the desk's search over turns would bring them."""
        shifts = self.eyes.turns * (STRIDE // PHASES)
        pixels = np.stack([np.roll(one, shift, -1) for one, shift in zip(self.eyes.pixels, shifts, strict=True)])
        return Cohort(self.faces, replace(self.eyes, pixels=pixels)).through(nets, faces=False)

    def inputs(self, faces: Array, eyes: Array, nets: TraitNetworks | None) -> tuple[Tensor, Tensor]:
        """Some faces' and eyes' embeddings: through the networks if they are learning, else the stored ones."""
        if nets is None:
            return self.faces.tensor[torch.as_tensor(faces)], self.eyes.tensor[torch.as_tensor(eyes)]
        return nets(networks.tensor(self.faces.pixels[faces]), networks.tensor(self.eyes.pixels[eyes]))


def read_cohort(name: str, encoder: Encoder, rows: Sequence[Row], progress: Progress) -> Cohort:
    """The images that the desk would accept.

    They are never cached: no image of a site's people may reach a file of the station's unencrypted.
    """
    faces: list[tuple[object, ...]] = []
    eyes: list[tuple[object, ...]] = []
    firsts: dict[tuple[str, Trait], tuple[int, Array]] = {}
    read = batch_map(lambda row: read_row(encoder, row, tuple(Trait))[0], rows)
    for row, samples in zip(progress(rows, f"Reading the {name} images"), read, strict=True):
        for trait, sample in samples.items():
            if sample.quality.problem:
                continue
            turns = sample.embedding
            upright = upright_turn(turns).copy()
            source, first = firsts.setdefault((row.person, trait), (len(firsts), upright))
            kind, turn = (faces, 0) if trait is Trait.FACE else (eyes, TURNS[int((turns @ first).argmax())])
            kind.append((network_input(sample), upright, row.person, row.line, source, turn))
    return Cohort(_stacked(faces), _stacked(eyes))


def _stacked(images: list[tuple[object, ...]]) -> Images:
    return Images(*(np.array([image[column] for image in images]) for column in range(len(fields(Images)))))
