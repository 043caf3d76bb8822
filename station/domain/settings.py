"""What an administrator can set for a gallery."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from station.domain.names import clean_name
from station.domain.packs import check_pack
from station.domain.policy import Policy
from station.domain.thresholds import DEFAULT_FMR
from station.errors import InputError
from station.support.arguments import of_type, one_of
from station.support.language import tr

FMR_RANGE = (1e-9, 1e-2)
CONSENT_DAYS = (1, 3650)
IDLE_MINUTES = (1, 120)
VISITOR_DAYS = (0, 365)
ATTEMPT_DAYS = (0, 3650)
# For a new gallery. One from before the setting keeps its attempts until an administrator says otherwise.
USUAL_ATTEMPT_DAYS = 365
MAX_CONSENT_TEXT = 20_000
CONSENT_TEXT = tr(
    "I agree that this station keeps images of my face and eyes, and codes made from them, to check my identity. They"
    " stay in this station's gallery. I may ask the operator at any time to erase them."
)


class ChallengeRule(StrEnum):
    """When a face at a camera must prove to be a live head."""

    ALWAYS = "always"
    WITHOUT_IRIS = "without-iris"
    OFF = "off"

    @property
    def meaning(self) -> str:
        return {
            ChallengeRule.ALWAYS: tr("everybody at the face camera turns their head"),
            ChallengeRule.WITHOUT_IRIS: tr("only visits without an iris, and enrolments, ask for turns of the head"),
            ChallengeRule.OFF: tr("nobody is asked to turn their head, so a photograph can pass"),
        }[self]


@dataclass(frozen=True)
class Settings:
    """`fmr` is the false match rate that a whole attempt aims at, which gives the threshold.

    Visitors are erased `visitor_days` after their access ends. Attempts are kept for `attempt_days`; 0 is for ever.
    """

    pack: str
    policy: Policy = Policy.EVERY
    fmr: float = DEFAULT_FMR
    consent_days: int = 730
    consent_text: str = CONSENT_TEXT
    idle_minutes: int = 5
    challenge: ChallengeRule = ChallengeRule.ALWAYS
    site: str = ""
    visitor_days: int = 7
    attempt_days: int = 0

    def __post_init__(self) -> None:
        check_pack(self.pack)
        object.__setattr__(self, "policy", one_of(self.policy, Policy))
        object.__setattr__(self, "challenge", one_of(self.challenge, ChallengeRule))
        object.__setattr__(self, "site", clean_name(self.site))
        text = of_type(self.consent_text, str, tr("The consent text"))
        for what, amount, kind, (least, most) in (
            (tr("The false match rate"), self.fmr, float, FMR_RANGE),
            (tr("The days of consent"), self.consent_days, int, CONSENT_DAYS),
            (tr("The idle minutes"), self.idle_minutes, int, IDLE_MINUTES),
            (tr("The days for which visitors are kept"), self.visitor_days, int, VISITOR_DAYS),
            (tr("The days for which attempts are kept"), self.attempt_days, int, ATTEMPT_DAYS),
            (tr("The length of the consent text"), len(text.strip()), int, (1, MAX_CONSENT_TEXT)),
        ):
            if not least <= of_type(amount, kind, what) <= most:
                raise InputError(tr("{what} must be from {least:g} to {most:g}.", what=what, least=least, most=most))

    @property
    def consent_version(self) -> str:
        return hashlib.sha256(self.consent_text.encode()).hexdigest()[:12]

    @property
    def strictness(self) -> dict[str, Any]:
        """What a restore must not take back."""
        return {"policy": self.policy, "fmr": self.fmr, "challenge": self.challenge}
