"""Every refusal is a StationError, whose text names the cause and the remedy in one line."""


class StationError(Exception):
    """The station will not do what was asked.

    `kind` names the class, and `code` the cause where a program may want to tell causes apart. Both are stable, while
    the text may be reworded or translated.
    """

    kind = "station"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.kind


class InputError(StationError):
    """A file, an id or an option is not usable."""

    kind = "input"


class CaptureError(StationError):
    """An image holds no usable sample. This is never a non-match.

    `instruction` is the remedy in a few words, for someone in front of a camera.
    """

    kind = "capture"

    def __init__(self, message: str, code: str | None = None, instruction: str | None = None) -> None:
        super().__init__(message, code)
        self.instruction = instruction or message


class EnrolmentError(StationError):
    """The samples do not allow an enrolment."""

    kind = "enrolment"


class DuplicateError(EnrolmentError):
    """The person is enrolled already, under the id `person`."""

    kind = "duplicate"

    def __init__(self, message: str, person: str) -> None:
        super().__init__(message)
        self.person = person


class OddSamplesError(EnrolmentError):
    """The samples of `trait` at these `places`, counted from 0, do not match the rest."""

    kind = "odd_samples"

    def __init__(self, message: str, trait: str, places: list[int]) -> None:
        super().__init__(message)
        self.trait, self.places = trait, places


class MismatchError(EnrolmentError):
    """The samples do not match the person who is enrolled under the id."""

    kind = "mismatch"


class UnusableRecordError(EnrolmentError):
    """The person's stored samples of a trait cannot be used any more. This is never a non-match."""

    kind = "unusable_record"


class ConsentError(StationError):
    """Consent was not given, or has expired."""

    kind = "consent"


class AccessError(StationError):
    """The passphrase is wrong, or the account may not do this."""

    kind = "access"


class WaitError(StationError):
    """Too many failures in a row have locked the person out, for `seconds` or, with None, until that is lifted."""

    kind = "wait"

    def __init__(self, message: str, code: str, seconds: int | None = None) -> None:
        super().__init__(message, code)
        self.seconds = seconds


class GalleryError(StationError):
    """The gallery cannot be opened, read or written."""

    kind = "gallery"


class DamageError(GalleryError):
    """A file of the gallery is not as the station left it."""

    kind = "damage"


class ModelError(StationError):
    """Weights or their calibration cannot be had."""

    kind = "model"


class DamagedWeightsError(ModelError):
    def __init__(self, path: object) -> None:
        super().__init__(f"The weights in {path} are missing, damaged or of another release. Restore or retrain them.")
