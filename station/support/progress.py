"""How long work reports its progress without knowing who shows it."""

from collections.abc import Iterable, Sequence
from typing import Protocol


class Progress(Protocol):
    def __call__[Item](self, items: Sequence[Item], description: str, /) -> Iterable[Item]:
        """Yield the items, showing how many are done."""


def silent[Item](items: Sequence[Item], _description: str, /) -> Iterable[Item]:
    return items
