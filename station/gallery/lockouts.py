"""The waits that failures in a row impose."""

import math
import zlib

from station.domain.reasons import Reason
from station.domain.site import FIRST_DESK
from station.errors import WaitError
from station.gallery.store import AttemptStore, Failures
from station.support import clock
from station.support.language import tr

# After NIST SP 800-63B: from the fifth failure in a row, a wait that doubles with each further one, and then a stop.
ALLOWED_FAILURES = 5
MOST_FAILURES = 50
FIRST_WAIT_SECONDS = 30
LONGEST_WAIT_SECONDS = 3600
# A desk sees unknown visitors all day. It is allowed more, forgets one every so many seconds, and is never stopped.
ALLOWED_UNKNOWN = 25
FORGETTING_SECONDS = 120


def desk_subject(name: str) -> int:
    """In the place of a person's key, for a desk's failed identifications. People's keys are above zero."""
    return 0 if name == FIRST_DESK else -1 - zlib.crc32(name.encode())


class Lockouts:
    """A subject is a person's key, or a `desk_subject`."""

    def __init__(self, attempts: AttemptStore) -> None:
        self._attempts = attempts

    def seconds(self, subject: int) -> int:
        """Until the subject may try again, unless they are stopped."""
        failures, since = self._failures(subject)
        excess = round(failures) - (ALLOWED_UNKNOWN if subject <= 0 else ALLOWED_FAILURES)
        if excess < 0:
            return 0
        wait = min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2**excess)
        return max(0, math.ceil(wait - since))

    def lockout(self, subject: int) -> WaitError | None:
        """Why the subject may not try now."""
        if subject > 0 and self._failures(subject)[0] >= MOST_FAILURES:
            stop = tr("Stopped after {count} failures in a row. Ask a supervisor to lift it.", count=MOST_FAILURES)
            return WaitError(stop, Reason.STOPPED)
        if seconds := self.seconds(subject):
            wait = tr(
                "Too many failures in a row. Wait {seconds} seconds, or ask a supervisor to lift the wait.",
                seconds=seconds,
            )
            return WaitError(wait, Reason.LOCKED_OUT, seconds)
        return None

    def check(self, subject: int) -> None:
        if lockout := self.lockout(subject):
            raise lockout

    def count_failure(self, subject: int) -> None:
        failures, since = self._failures(subject)
        kept = max(0, failures - since / FORGETTING_SECONDS) if subject <= 0 else failures
        self._attempts.set_failures(subject, Failures(kept + 1, clock.now().isoformat()))

    def clear(self, subject: int) -> None:
        self._attempts.set_failures(subject, None)

    def _failures(self, subject: int) -> tuple[float, float]:
        """How many, and the seconds since the last."""
        if not (failures := self._attempts.failures(subject)):
            return 0, 0
        return failures.count, clock.seconds_since(failures.at)
