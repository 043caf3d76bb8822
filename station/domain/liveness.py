"""Whether a visitor proved to be a live head, and not a picture of one."""

from enum import StrEnum


class Liveness(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_CHECKED = "not checked"
