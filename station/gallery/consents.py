"""Taking a consent, and checking one that a caller hands in."""

from datetime import date, datetime, timedelta

from station.domain.people import Consent
from station.domain.settings import CONSENT_DAYS
from station.errors import ConsentError, InputError
from station.gallery.gallery import Gallery
from station.support import clock
from station.support.arguments import of_type
from station.support.language import tr


def taken(gallery: Gallery, until: date | None = None, version: str | None = None) -> Consent:
    settings = gallery.settings
    day = of_type(until, date | None, tr("The last day")) or clock.today() + timedelta(settings.consent_days)
    last = day.date() if isinstance(day, datetime) else day
    version = settings.consent_version if version is None else version
    return checked(gallery, Consent(version, clock.stamp(), gallery.account.name, last.isoformat(), bool(until)))


def checked(gallery: Gallery, consent: Consent | bool) -> Consent:
    """True stands for one that is taken now. Any other must be as this account could have taken it."""
    if consent is True:
        return taken(gallery)
    if not isinstance(consent, Consent):
        raise ConsentError(tr("This needs the person's consent. Ask for it, and confirm it (--consent)."))
    if not (
        _is_sound(consent) and consent.by == gallery.account.name and consent.version in gallery.store.consent_texts()
    ):
        raise ConsentError(tr("This consent was not taken by this account, to a text of this gallery. Take it again."))
    if not 0 <= (date.fromisoformat(consent.until) - clock.today()).days <= CONSENT_DAYS[1]:
        raise InputError(tr("Consent must end between today and ten years from now. Give another date."))
    return consent


def _is_sound(consent: Consent) -> bool:
    """Times are compared as text, so only the gallery's own spelling will do."""
    try:
        at, until = datetime.fromisoformat(consent.at), date.fromisoformat(consent.until)
        spelt = (consent.at, consent.until) == (clock.stamp(at), until.isoformat())
        return spelt and at <= clock.now() and str.isalnum(consent.version) and isinstance(consent.fixed, bool)
    except TypeError, ValueError, OverflowError:
        return False
