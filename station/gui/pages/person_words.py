"""A record in words, for tables and the panel. Whatever has a colour has a sign too."""

from station.domain.access import last_moment
from station.domain.passes import pass_hindrance
from station.domain.people import Kind, Person
from station.domain.reasons import Reason
from station.domain.traits import traits_label
from station.support import clock
from station.support.language import tr


def short_time(stamp: str) -> str:
    """The time alone if it is today."""
    return clock.local(stamp)[:16].removeprefix(f"{clock.today()} ")


def _day_or_time(stamp: str) -> str:
    return short_time(stamp)[:10]


def access_words(person: Person) -> str:
    access = person.access
    match access.hindrance:
        case Reason.BARRED:
            return tr("✕ Barred")
        case _ if person.revoked:
            return tr("! Revoked")
        case Reason.ACCESS_ENDED:
            return tr("! Ended {when}", when=_day_or_time(access.until))
        case Reason.ACCESS_NOT_BEGUN:
            return tr("! From {when}", when=_day_or_time(access.start))
    if access.until == last_moment("today"):
        return tr("Ends today")
    return tr("Until {when}", when=_day_or_time(access.until)) if access.until else tr("No limit")


def access_tone(person: Person) -> str:
    return "bad" if person.access.bar else "warn" if person.access.hindrance else ""


def samples_words(person: Person) -> str:
    if person.holds_pass:
        return tr("On the pass")
    if person.consent.expired:
        return tr("! Consent ended")
    if person.unusable:
        return tr("! Needs samples")
    return traits_label(person.traits) if person.samples else tr("None")


def samples_tone(person: Person) -> str:
    return "warn" if person.consent.expired or person.unusable else "" if person.samples else "muted"


def warnings(person: Person) -> list[str]:
    """What keeps the person out, or from being recognised. The gravest comes first."""
    access, found = person.access, []
    if access.bar:
        found.append(tr("✕ Barred: {reason}", reason=access.bar))
    elif hindrance := pass_hindrance(person) if person.holds_pass else access.hindrance:
        found.append(f"! {hindrance.words}")
    if person.consent.expired:
        return [*found, tr("! Consent has ended, so this person does not match. Renew it, or erase them.")]
    return found + person.cautions[:1]


def facts(person: Person) -> dict[str, str]:
    """Those that the record has."""
    consent, passage = person.consent, person.passage
    passed = f"{short_time(passage.at)}, {passage.desk}" if passage.at else ""
    every = {
        tr("Department") if person.kind is Kind.STAFF else tr("Organisation"): person.organisation,
        tr("Host"): person.host,
        tr("Access"): tr("revoked") if person.revoked else person.access,
        tr("On site since") if passage.on_site else tr("Left site"): passed,
        tr("Note"): person.note,
        tr("Samples"): person.summary,
        tr("Exceptions"): "; ".join(f"{trait.label}: {why}" for trait, why in person.exceptions.items()),
        tr("Consent"): consent.given and tr("until {day}", day=consent.until),
        tr("Given"): consent.given and tr("{day}, to {account}", day=clock.local(consent.at)[:10], account=consent.by),
        tr("Registered"): clock.local(person.enrolled_at)[:10],
    }
    return {name: str(fact) for name, fact in every.items() if fact}
