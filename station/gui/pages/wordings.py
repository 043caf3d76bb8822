"""Each outcome of a visit in words: what happened, what the operator should do, and what the visitor is told."""

import math
from dataclasses import dataclass

from station.desk.api import Status
from station.domain.liveness import Liveness
from station.domain.passes import PassError
from station.domain.people import Person
from station.domain.reasons import Reason, explained
from station.domain.site import Direction
from station.domain.sources import source_label
from station.domain.verdict import DECISION_LABELS, Decision, Verdict
from station.errors import CaptureError, ConsentError, StationError, UnusableRecordError, WaitError
from station.gui.visitor_window import Message
from station.support.language import tr

_COUNTED_IN_SECONDS = 120


@dataclass(frozen=True)
class Wording:
    """`note` goes under the headline. A visitor who is told nothing else is sent to the desk, whatever the cause."""

    headline: str
    tone: str = ""
    note: str = ""
    advice: str = ""
    cause: str = ""
    told: Message | None = None

    @property
    def lets_through(self) -> bool:
        return self.tone in ("good", "unchecked")

    @property
    def for_visitor(self) -> Message:
        return self.told or Message(tr("Please ask at the desk"), "warn")


def at_rest(state: Status | None, hands_free: bool, passes: bool = False) -> Wording:
    if state and not state.people:
        hint = tr("Nobody is enrolled yet. Start on the Enroll page.")
    elif hands_free:
        hint = tr("Whoever steps up to the camera is identified. A badge or an id works too.")
    else:
        hint = tr("Enter an id to verify a claim, or identify the visitor among everybody.")
    told = Message(
        tr("Step up, and look at the camera") if hands_free else tr("Please show your badge or give your name")
    )
    if passes:
        hint += "\n" + tr("A visitor's pass is read from the face camera, a scanner or a file.")
        told = Message(told.headline, note=tr("If you have a pass, first hold it up to the camera"))
    return Wording(tr("Ready"), cause=hint, told=told)


def of_verdict(verdict: Verdict) -> Wording:
    origin = tr("Samples from: {source}", source=source_label(verdict.source))
    headline, cause = DECISION_LABELS[verdict.decision], explained(verdict.remarks)
    if verdict.matched:
        return _of_match(verdict, "\n".join(filter(None, (cause, origin))))
    shut = tr("Door not opened")
    if verdict.decision in (Decision.BARRED, Decision.LAPSED):
        if verdict.direction:
            note, advice = tr("Signed out  ·  {door}", door=shut), tr("They are leaving. See them out.")
        else:
            note, advice = shut, tr("Do not let them in.")
        if verdict.decision is Decision.BARRED:
            return Wording(headline, "bad", note, tr("{advice} Call a supervisor.", advice=advice), origin)
        return Wording(headline, "bad", note, advice, f"{cause}\n{origin}")
    if verdict.decision is Decision.NOT_LIVE:
        advice = tr("Do not let them in. Look for a picture or a screen; if there is none, try again.")
        again = Message(tr("Please try again"), "warn", tr("Follow the arrows with your head"))
        return Wording(headline, "bad", shut, advice, cause or "", again)
    advice = tr("Do not let them in. Try again, or ask a supervisor.")
    return Wording(headline, "bad", shut, advice, "\n".join(filter(None, (cause, origin))))


def _of_match(verdict: Verdict, cause: str) -> Wording:
    headline, leaving = DECISION_LABELS[verdict.decision], verdict.direction is Direction.OUT
    door = tr("Cleared for the door") if verdict.admitted else tr("Door not opened")
    told = _greeting(leaving) if verdict.admitted else None
    if verdict.liveness is Liveness.PASSED:
        arriving = tr("Let them in.") if verdict.by_pass else tr("Compare the photo, and let them in.")
        advice = tr("Let them out.") if leaving else arriving
        return Wording(headline, "good", tr("Live  ·  {door}", door=door), advice, cause, told)
    advice = tr("See for yourself that this person is here, and not a picture. Then let them through.")
    return Wording(headline, "unchecked", tr("Liveness not checked  ·  {door}", door=door), advice, cause, told)


def _greeting(leaving: bool) -> Message:
    return Message(tr("Goodbye") if leaving else tr("Welcome"), "good")


def of_refusal(error: StationError) -> Wording:
    nothing = tr("Nothing was decided")
    if isinstance(error, WaitError):
        return of_wait(error.seconds)
    if isinstance(error, PassError):
        return Wording(tr("Pass refused"), "warn", tr("Door not opened"), tr("Do not let them in on this."), str(error))
    if error.code == Reason.UNKNOWN_ID:
        advice = tr("Check the id, or type a part of the name.")
        return Wording(tr("Unknown id"), "warn", nothing, advice, str(error))
    headline, advice = {
        CaptureError: (tr("Could not capture"), tr("Put this right, and try again.")),
        ConsentError: (tr("Consent ended"), tr("If they agree, renew their consent under People.")),
        UnusableRecordError: (tr("Needs new samples"), tr("Enroll them again, with a supervisor.")),
    }.get(type(error), (tr("Not checked"), tr("Do not let them in on this.")))
    return Wording(headline, "warn", nothing, advice, str(error))


def of_wait(seconds: int | None) -> Wording:
    """With the seconds that are left, or None if it lasts until it is lifted."""
    cause = tr("There were too many failures in a row.")
    if seconds is None:
        return Wording(tr("Locked"), "warn", tr("Until it is lifted"), tr("Ask a supervisor to lift the wait."), cause)
    if seconds <= 0:
        return Wording(tr("Wait is over"), "warn", advice=tr("Try again."), cause=cause)
    headline = (
        tr("Locked for {seconds} s", seconds=seconds)
        if seconds <= _COUNTED_IN_SECONDS
        else tr("Locked for {minutes} min", minutes=math.ceil(seconds / 60))
    )
    return Wording(headline, "warn", advice=tr("Wait, or ask a supervisor to lift the wait."), cause=cause)


def of_registered(person: Person, leaving: bool) -> Wording:
    """For somebody without samples."""
    cause, hindrance = tr("This person is registered without samples."), person.access.hindrance
    if hindrance is Reason.BARRED:
        return Wording(tr("Barred"), "bad", advice=tr("Do not let them in. Call a supervisor."), cause=cause)
    if hindrance:
        return Wording(tr("No access"), "bad", advice=tr("Do not let them in."), cause=f"{hindrance.words}\n{cause}")
    advice = tr("Sign them out.") if leaving else tr("Check who they are by other means, and sign them in.")
    return Wording(tr("No samples"), "warn", advice=advice, cause=cause)


def by_hand(headline: str, leaving: bool, opens: bool) -> Wording:
    door = tr("Cleared for the door") if opens else tr("Door not opened")
    return Wording(
        headline, "unchecked", tr("By hand  ·  {door}", door=door), tr("Let them through."), told=_greeting(leaving)
    )
