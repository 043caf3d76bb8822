"""HTTP and signatures are imported only when a device needs them, since they would slow the start of every command."""

from types import ModuleType


def protocols() -> ModuleType:
    from station.capture import protocols

    return protocols
