"""Which rows of a listing are wanted. In a filter, whatever is left empty lets everything through."""

from dataclasses import dataclass
from datetime import date

from station.support.arguments import of_type
from station.support.language import tr


@dataclass(frozen=True)
class Excerpt:
    """The order of the rows, and which of them to fetch."""

    order: str
    descending: bool = False
    offset: int = 0
    limit: int | None = None


@dataclass(frozen=True)
class PeopleFilter:
    """`ended_before` is a stamp: it finds the visitors whose access ended earlier, and who are not barred."""

    search: str = ""
    expired: bool = False
    needing_samples: bool = False
    consenting: bool = False
    on_site: bool = False
    ended_before: str = ""

    def __post_init__(self) -> None:
        of_type(self.search, str, tr("The search"))


EVERYBODY = PeopleFilter()


@dataclass(frozen=True)
class AttemptFilter:
    """Days are local, and both ends count. `person` is a key."""

    search: str = ""
    decision: str = ""
    source: str = ""
    first_day: date | None = None
    last_day: date | None = None
    person: int | None = None


EVERY_ATTEMPT = AttemptFilter()
# The fields of a listed attempt, and of a listed entry of the audit log.
ATTEMPT_FIELDS = (
    *("at", "person", "name", "account", "kind", "source", "traits", "decision", "tries", "distance", "threshold"),
    *("face_distance", "eyes_distance", "reason", "reason_codes", "liveness", "desk"),
)
AUDIT_FIELDS = ("entry", "at", "account", "action", "person", "detail", "note")
