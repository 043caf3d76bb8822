"""What holds for every visitor's pass, whoever issues or reads it."""

from station.domain.names import MAX_NAME
from station.domain.people import Person
from station.domain.reasons import Reason
from station.domain.settings import CONSENT_TEXT, Settings
from station.errors import StationError
from station.support.language import tr

# The false match rate that `benchmarks/passes.py` shows for the shipped weights. No setting moves it.
PASS_FMR = 1e-4
_PASS_TEXT = tr(
    "I agree that this station takes images of my face and eyes, compares them with the people who are enrolled here, "
    "and makes a code from them that is printed on my pass. At each visit it takes new images, and compares them "
    "with that code and with the people who are barred. The station keeps neither the images nor the code. It keeps my "
    "name, my host and the times of my visits, and I may ask the operator at any time to erase them."
)


class PassError(StationError):
    """A pass cannot be issued or taken. This is never a non-match."""

    kind = "pass"


def is_typed_pass(claim: object) -> bool:
    """By its length alone, so that a pass which a scanner has garbled is not taken for an id or a name."""
    return isinstance(claim, str) and len(claim.strip()) > MAX_NAME


def pass_consent_text(settings: Settings) -> str:
    """The usual text speaks of images that are kept, and is left out. A site's own may be required by law."""
    return _PASS_TEXT if settings.consent_text == CONSENT_TEXT else f"{_PASS_TEXT}\n\n{settings.consent_text}"


def check_rate(settings: Settings) -> None:
    if settings.fmr < PASS_FMR:
        raise PassError(Reason.PASS_RATE.words, Reason.PASS_RATE)


def pass_hindrance(holder: Person) -> Reason | None:
    """Why the holder may not come in at this moment."""
    hindrance = holder.access.hindrance
    if holder.revoked and hindrance is not Reason.BARRED:
        return Reason.PASS_REVOKED
    return Reason.PASS_ENDED if hindrance is Reason.ACCESS_ENDED else hindrance
