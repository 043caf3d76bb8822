"""An enrolment that is not saved yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from PySide6.QtWidgets import QComboBox

from station.domain.traits import Trait
from station.gui.pages.overrides import Override
from station.gui.parts.basics import choice, line
from station.gui.previews import Preview
from station.support.language import tr


@dataclass
class Draft:
    """What has been taken of a person so far. With a `waiver` they are not asked to turn their head."""

    samples: dict[Trait, list[Preview]] = field(default_factory=lambda: {trait: [] for trait in Trait})
    exceptions: dict[Trait, str] = field(default_factory=dict)
    waiver: Override | None = None
    _foreseen: Mapping[Trait, str] = field(default_factory=dict)

    def covers(self, trait: Trait) -> bool:
        return bool(self.samples[trait]) or trait in self.exceptions

    def add(self, trait: Trait, samples: list[Preview]) -> None:
        known = {one.sample.origin for one in self.samples[trait]}
        self.samples[trait] += [one for one in samples if one.sample.origin not in known]
        self.exceptions.pop(trait, None)

    def go_without(self, trait: Trait, reason: str) -> None:
        self.exceptions[trait] = reason
        self.samples[trait].clear()

    def foresee(self, exceptions: Mapping[Trait, str]) -> None:
        """Those that were known before capturing, in place of the last such. What has not changed is left alone."""
        for trait, reason in self._foreseen.items():
            if trait not in exceptions and self.exceptions.get(trait) == reason:
                del self.exceptions[trait]
        for trait, reason in exceptions.items():
            if self._foreseen.get(trait) != reason:
                self.go_without(trait, reason)
        self._foreseen = exceptions


def reason_choice(name: str) -> QComboBox:
    """For why a trait cannot be captured: one of the usual reasons, or any that is typed."""
    usual = (tr("No camera for it"), tr("Injury or medical condition"), tr("No usable sample after several tries"))
    made = choice(name, {text: text for text in usual})
    made.setLineEdit(line(name))
    return made
