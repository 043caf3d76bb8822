"""The weights and the calibration that a gallery decides with."""

import json
import re
from dataclasses import asdict, dataclass

from station.gallery.store import Store

_NAME = "models"


@dataclass(frozen=True)
class Pin:
    """`release` is the version that shipped them; empty for a site's own. `former` are the digests pinned before."""

    digest: str
    release: str
    former: tuple[str, ...] = ()

    def succeeds(self, old: Pin) -> bool:
        """Whether these take over by themselves: only a release's own, and never back from a later release's."""
        if not (self.release and old.release) or self.digest in old.former:
            return False
        return _numbers(self.release) >= _numbers(old.release)

    @classmethod
    def read(cls, store: Store) -> Pin | None:
        """A gallery of format 1 has none until it is first used."""
        stored = json.loads(store.pinned(_NAME) or "null")
        return stored and cls(stored["digest"], stored["release"], tuple(stored["former"]))

    def write(self, store: Store) -> None:
        former = sorted({old.digest, *old.former} - {self.digest}) if (old := self.read(store)) else []
        store.pin(_NAME, json.dumps(asdict(self) | {"former": former}))


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]
