"""Networks that others published as ONNX files."""

from collections.abc import Callable
from pathlib import Path

from station.runtime.network import Network
from station.support.arrays import Array


def published_network(path: Path) -> Network:
    def graph() -> bytes:
        from station.runtime.plain_graph import plain_graph

        return plain_graph(path).SerializeToString()

    def function() -> Callable[..., list[Array]]:
        from station.runtime.interpreter import interpreted

        return interpreted(graph())

    return Network(graph, function)
