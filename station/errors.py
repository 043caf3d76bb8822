"""Every refusal is a StationError, whose text names the cause and the remedy in one line."""


class StationError(Exception):
    """The station will not do what was asked."""


class InputError(StationError):
    """A file, an id or an option is not usable."""


class CaptureError(StationError):
    """An image holds no usable sample. This is never a non-match."""


class EnrolmentError(StationError):
    """The samples or the consent do not allow an enrolment."""


class GalleryError(StationError):
    """The gallery file cannot be opened, read or written."""


class ModelError(StationError):
    """Weights or their calibration cannot be had."""
