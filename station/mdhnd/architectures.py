"""The torch module behind each of this package's graphs."""

from station.domain.traits import Trait
from station.mdhnd.decoder import AdaptiveDecoder
from station.mdhnd.hashing import INPUTS, HashingLayers
from station.runtime.networks import Architecture

ARCHITECTURES = {
    **{f"hashing-{trait}": Architecture(HashingLayers, "forward", ((INPUTS[trait],),), (trait,)) for trait in Trait},
    "decoder": Architecture(AdaptiveDecoder, "propagate", ((511,), (135, 511))),
}
