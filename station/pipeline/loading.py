"""Loading this package's networks. torch takes seconds to import, and only CUDA needs it."""

from collections.abc import Mapping
from pathlib import Path

from station.runtime.network import Network
from station.runtime.own import own_network


def load_network(name: str, weights: Path) -> Network:
    return own_network(name, weights, _architectures)


def _architectures() -> Mapping[str, object]:
    from station.pipeline.architectures import ARCHITECTURES

    return ARCHITECTURES
