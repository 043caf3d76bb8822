"""Every refusal is a StationError, whose text names the cause and the remedy in one line."""


class StationError(Exception):
    """The station will not do what was asked."""


class InputError(StationError):
    """A file, an id or an option is not usable."""


class CaptureError(StationError):
    """An image holds no usable sample. This is never a non-match.

    `instruction` is the remedy in a few words, for someone in front of a camera.
    """

    def __init__(self, message: str, instruction: str | None = None) -> None:
        super().__init__(message)
        self.instruction = instruction or message


class EnrolmentError(StationError):
    """The samples do not allow an enrolment."""


class DuplicateError(EnrolmentError):
    """The person is enrolled already, under the id `person`."""

    def __init__(self, message: str, person: str) -> None:
        super().__init__(message)
        self.person = person


class OddSamplesError(EnrolmentError):
    """The samples of `trait` at these `places`, counted from 0, do not match the rest."""

    def __init__(self, message: str, trait: str, places: list[int]) -> None:
        super().__init__(message)
        self.trait, self.places = trait, places


class MismatchError(EnrolmentError):
    """The samples do not match the person who is enrolled under the id."""


class UnusableRecordError(EnrolmentError):
    """The person's stored samples of a trait cannot be used any more. This is never a non-match."""


class ConsentError(StationError):
    """Consent was not given, or has expired."""


class AccessError(StationError):
    """The passphrase is wrong, or the account may not do this."""


class WaitError(StationError):
    """Too many failures in a row have imposed a wait."""


class GalleryError(StationError):
    """The gallery cannot be opened, read or written."""


class DamageError(GalleryError):
    """A file of the gallery is not as the station left it."""


class ModelError(StationError):
    """Weights or their calibration cannot be had."""


class DamagedWeightsError(ModelError):
    def __init__(self, path: object) -> None:
        super().__init__(f"The weights in {path} are missing, damaged or of another release. Restore or retrain them.")
