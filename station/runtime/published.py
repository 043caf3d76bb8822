"""Networks that others published as ONNX files."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from station.errors import InputError
from station.runtime import model_files
from station.runtime.network import Graph, Network
from station.runtime.resident import Resident
from station.support.files import private_file

# The SHA-256 of what `for_the_cpu` makes of each file. No other copy is used, or it could get round a gallery's pin.
PREPARED = {
    model_files.YUNET.name: "0840155e45359466e02f6d4dda6eff651ce19bd1fd9db4d9715f33b689f5a03e",
    model_files.SFACE.name: "fc7632ddd51c2e7e6976ad6cbd69eece48a9981ab2c5f829b66625d75271b9ed",
}


def published_network(path: Path) -> Network:
    def function() -> Callable[..., list[Resident]]:
        from station.runtime.interpreter import interpreted_file

        return interpreted_file(path)

    return Network(lambda: Graph(_prepared(path)).session(), function)


def _prepared(path: Path) -> bytes:
    """The graph for the CPU. Making it is slow, so a copy is kept."""
    kept = model_files.installed_folder() / "prepared" / path.name
    with suppress(OSError):
        if hashlib.sha256(graph := kept.read_bytes()).hexdigest() == PREPARED[path.name]:
            return graph
    from station.runtime.plain_graph import for_the_cpu, plain_graph

    graph = for_the_cpu(plain_graph(path)).SerializeToString()
    # Without a folder to write in, it is only slower.
    with suppress(OSError, InputError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with private_file(kept) as copy:
            copy.write(graph)
    return graph
