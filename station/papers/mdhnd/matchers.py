"""The matchers of the paper's tables. They run on weights that `station train` makes."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from station.capture.manifest import Row
from station.domain.traits import FACE_ALONE, Subset, Trait, eyes_of
from station.errors import InputError, ModelError
from station.evaluation.matchers import RowMatcher, Scored, Setup
from station.evaluation.pairs import EncodedRow, compare_all, encoded_once, problems
from station.mdhnd.decoder import CyclicDecoder
from station.mdhnd.matcher import Matcher
from station.mdhnd.soft_decoding import chase, hard
from station.mdhnd.staged import StagedDecoder
from station.papers.mdhnd.network import DeepHash
from station.papers.mdhnd.variants import PACK, VARIANTS, Decoding, Fusion, Variant, decoder_part, hash_part, joint_part
from station.runtime import networks
from station.support.arrays import Array


class UntrainedError(ModelError):
    def __init__(self, matcher: str) -> None:
        super().__init__(
            "The weights of the paper's variants are not shipped. Make them with "
            f"`station train MANIFEST --out DIR --matcher {matcher}`, then pass --models DIR."
        )


def paper_matcher(name: str, setup: Setup) -> RowMatcher:
    variant = VARIANTS[name]
    setup = setup.with_pack(PACK)
    if not variant.fusions:
        return _anchored(variant, setup)
    hashers = {fusion: _load(variant, fusion, setup) for fusion in variant.fusions}

    def score(rows: Sequence[Row], traits: Subset) -> Scored:
        views = [(fusion, view) for fusion in hashers for view in _views(fusion, traits)]
        if not views:
            needs = {Fusion.FACE: "the face", Fusion.IRIS: "an eye"}.get(variant.fusions[0], "the face and an eye")
            raise InputError(f"The matcher {name} needs {needs}. Check --traits and the manifest's columns.")
        encoded = encoded_once(setup, rows, traits, inputs=True)
        distances = np.stack([_hamming(setup, *hashers[fusion], encoded, view) for fusion, view in views])
        fused = majority(distances) if variant.row == "cnn-major" else mean(distances)
        return Scored(fused, *problems(encoded))

    return score


def mean(distances: Array) -> Array:
    """Over the first axis, of those that were compared."""
    return np.ma.masked_invalid(distances).mean(axis=0).filled(np.nan).astype(np.float32)


def majority(distances: Array) -> Array:
    """The least threshold at which more than half of the compared traits vote for a match. A tie is a refusal."""
    voters = (~np.isnan(distances)).sum(axis=0, keepdims=True)
    return np.take_along_axis(np.sort(distances, axis=0), voters // 2, axis=0)[0]


def _views(fusion: Fusion, traits: Subset) -> list[Subset]:
    """The traits of each code that a row gives. The paper has one eye, so two eyes give two codes."""
    if fusion is Fusion.IRIS:
        return [(eye,) for eye in eyes_of(traits)]
    if Trait.FACE not in traits:
        return []
    return [FACE_ALONE] if fusion is Fusion.FACE else [(Trait.FACE, eye) for eye in eyes_of(traits)]


def _path(setup: Setup, variant: Variant, part: str) -> Path:
    path = setup.files.path(f"{part}.safetensors")
    if not path.exists():
        raise UntrainedError(variant.name)
    return path


def _gaussian_decoder(variant: Variant, setup: Setup) -> CyclicDecoder:
    return networks.load(CyclicDecoder(variant.code), _path(setup, variant, decoder_part(variant.code)))


def _load(variant: Variant, fusion: Fusion, setup: Setup) -> tuple[DeepHash, Callable[[Array], Array]]:
    """The hashing module, and the way from its likelihoods to the bits that are compared."""
    module = DeepHash(fusion, variant.code.length)
    if variant.decoding is Decoding.JOINT:
        decoder = CyclicDecoder(variant.code)
        networks.load(nn.ModuleList([module, decoder]), _path(setup, variant, joint_part(fusion, variant.code)))
    else:
        networks.load(module, _path(setup, variant, hash_part(fusion, variant.code)))
        if variant.decoding is Decoding.NONE:
            return module, hard
        decoder = _gaussian_decoder(variant, setup)
    if variant.decoding is Decoding.CONVENTIONAL:
        return module, lambda values: chase(decoder.code, values)[0]
    return module, lambda values: hard(decoder.beliefs(values)[-1])


@torch.inference_mode()
def _hamming(
    setup: Setup, module: DeepHash, decode: Callable[[Array], Array], encoded: Sequence[EncodedRow], view: Subset
) -> Array:
    """The share of bits that differ, N×N, between the rows that have all the traits of `view`."""
    distances = np.full((len(encoded), len(encoded)), np.nan, np.float32)
    complete = [index for index, item in enumerate(encoded) if item.kept.keys() >= set(view)]
    if complete:
        # A trait that the view leaves out is one that the layers ignore.
        faces, eyes = (
            networks.tensor(np.zeros((len(complete), layer.in_features)))
            for layer in (module.layers.face, module.layers.eye)
        )
        for trait in view:
            embeddings = _embedded(setup, module, trait, np.stack([encoded[index].kept[trait] for index in complete]))
            faces, eyes = (embeddings, eyes) if trait is Trait.FACE else (faces, embeddings)
        signs = 1 - 2 * decode(module.likelihoods(faces, eyes).cpu().numpy()).astype(np.float32)
        distances[np.ix_(complete, complete)] = (1 - signs @ signs.T / signs.shape[1]) / 2
    return distances


def _embedded(setup: Setup, module: DeepHash, trait: Trait, images: Array) -> Tensor:
    """Many variants hold the same networks, which then run once."""
    nets = module.networks
    network, embed = (nets.face, nets.embed_faces) if trait is Trait.FACE else (nets.iris, nets.embed_eyes)
    digest = hashlib.sha1(images.tobytes())
    for weight in network.state_dict().values():
        digest.update(weight.cpu().numpy().tobytes())
    return setup.once(digest.digest(), lambda: embed(images))


def _anchored(variant: Variant, setup: Setup) -> RowMatcher:
    """The desk's matcher on another code and the paper's decoder. Its threshold holds for neither."""
    matcher = Matcher(setup.files, PACK)
    decoder = _gaussian_decoder(variant, setup)
    matcher.scorer.decoder = StagedDecoder(decoder.code, decoder.beliefs)

    def score(rows: Sequence[Row], traits: Subset) -> Scored:
        encoded = encoded_once(setup, rows, traits)
        return Scored(compare_all(matcher, encoded, setup.progress)[0], *problems(encoded))

    return score
