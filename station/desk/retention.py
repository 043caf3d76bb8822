"""Erasing what the settings say is not to be kept any longer. It needs no permission, as an administrator set them."""

from datetime import timedelta

from station.domain.access import first_moment
from station.domain.listings import PeopleFilter
from station.gallery.gallery import Gallery
from station.support import clock


def apply(gallery: Gallery) -> None:
    settings, now = gallery.settings, clock.now()
    due = PeopleFilter(ended_before=clock.stamp(now - timedelta(settings.visitor_days)))
    if gallery.people.count(due):
        with gallery.erasing():
            gallery.erase([person.key for person in gallery.people.listed(due)], "visitor's time was up")
    # By whole days, so that this writes once a day at most.
    oldest = first_moment(clock.today() - timedelta(settings.attempt_days))
    if settings.attempt_days and gallery.store.attempts.any_before(oldest):
        with gallery.transaction():
            gallery.store.attempts.remove_before(oldest)
            gallery.store.events.remove_before(oldest)
            gallery.record("drop old attempts", detail=f"before {oldest}")
