"""What is asked before a record is made, changed, exported or erased."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from station.desk import Desk
from station.desk.exports import Receipt
from station.domain.people import Kind, Person
from station.domain.site import Direction
from station.errors import ConsentError, InputError
from station.gui.parts import intake
from station.gui.parts.basics import caption, line
from station.gui.parts.dialogs import (
    LastDay,
    Question,
    ReportDialog,
    ask_reason,
    consent_to,
    erasure_warning,
    reading_box,
)
from station.gui.parts.profile_form import ProfileForm
from station.gui.shell import Shell
from station.support.language import tr

PersonJob = Callable[[Desk], Person]


class RecordForm(ProfileForm):
    """With the name and, for a new record, the id."""

    def __init__(self, person: Person | None) -> None:
        super().__init__()
        self.person_id, self.name = line(tr("Id"), tr("A badge or staff number")), line(tr("Name"))
        self._name = person.name if person else ""
        self.name.setText(self._name)
        self.show_person(person)
        above = [self.name] if person else [self.person_id, self.name]
        for place, field in enumerate(above):
            self.rows.insertRow(place, caption(field.accessibleName(), field), field)
        chain = (*above, self.kind, self.organisation, self.host, self.note, self.access_from, self.access_until)
        for one, following in pairwise((*chain, self.today_button)):
            self.setTabOrder(one, following)
        self.setFocusProxy(above[0])
        self.setMinimumWidth(540)

    def profile(self) -> dict[str, str]:
        return super().profile() | ({"name": self.name.text()} if self.name.text() != self._name else {})


def ask_to_register(parent: QWidget, shell: Shell, done: Callable[[Person], None]) -> None:
    record = RecordForm(None)

    def prepare() -> PersonJob:
        typed, profile = record.person_id.text(), record.profile()
        numbered = profile.get("kind") == Kind.VISITOR and not typed.strip()
        return lambda desk: desk.records.register(None if numbered else typed, **profile)

    text = tr(
        "This takes no pictures, and so needs no consent. The person is signed in by hand until they are enrolled. "
        "A visitor without an id gets a number."
    )
    Question(parent, shell, tr("Register a person"), text, tr("Register"), prepare, done, {"": record})


def ask_for_day_visitor(parent: QWidget, shell: Shell, done: Callable[[Person], None]) -> None:
    name, organisation = line(tr("Name")), line(tr("Organisation"))
    host, arriving = line(tr("Host"), tr("Whom they have come to see")), QCheckBox(tr("Sign them in now"))
    fields: dict[str, QWidget] = {tr("Name"): name, tr("Organisation"): organisation, tr("Host"): host}
    if shell.state and shell.state.direction is not Direction.OUT:
        arriving.setChecked(True)
        fields[""] = arriving
    sign_in_now = False

    def prepare() -> PersonJob:
        nonlocal sign_in_now
        if not name.text().strip():
            raise InputError(tr("The name is empty. The roll call needs it."))
        sign_in_now = arriving.isChecked()
        profile = {"name": name.text(), "organisation": organisation.text(), "host": host.text()}
        return lambda desk: desk.records.register(None, **profile)

    def registered(person: Person) -> None:
        done(person)
        # A job of its own: if it fails, trying again must not register the visitor twice.
        if sign_in_now:
            shell.front.submit(lambda desk: desk.site.sign_in(person.id), partial(_signed_in, shell))

    text = tr("The visitor gets a number, and access until the end of today. No pictures are taken.")
    Question(parent, shell, tr("Day visitor"), text, tr("Register"), prepare, registered, fields)


def ask_to_edit(parent: QWidget, shell: Shell, person: Person) -> None:
    record = RecordForm(person)

    def prepare() -> PersonJob:
        profile = record.profile()
        return lambda desk: desk.records.amend(person.id, **profile)

    text = tr("The record of {who}. Each change is logged.", who=person.who)
    Question(parent, shell, tr("Edit the record"), text, tr("Save"), prepare, fields={"": record})


def ask_to_sign_in(parent: QWidget, shell: Shell, person: Person) -> None:
    text = tr("Let {who} in without a match. Check who they are first, as by a card with a photo.", who=person.who)
    job, done = lambda desk: desk.site.sign_in(person.id), partial(_signed_in, shell)
    Question(parent, shell, tr("Sign in by hand"), text, tr("Sign in"), lambda: job, done)


def _signed_in(shell: Shell, person: Person) -> None:
    shell.said.emit(tr("{who} is signed in.", who=person.who), "good")
    shell.poll()


def sign_out(shell: Shell, person: Person) -> None:
    def done(_: Person) -> None:
        shell.said.emit(tr("{who} is signed out.", who=person.who), "good")
        shell.poll()

    shell.front.submit(lambda desk: desk.site.sign_out(person.id), done)


def ask_to_bar(parent: QWidget, shell: Shell, person: Person) -> None:
    text = tr(
        "From now on {who} is still recognised, but is let in at no desk, not even by hand. Operators see the reason.",
        who=person.who,
    )
    done = tr("{who} is barred.", who=person.who)
    ask_reason(parent, shell, tr("Bar this person"), text, lambda desk, why: desk.records.bar(person.id, why), done)


def ask_to_unbar(parent: QWidget, shell: Shell, person: Person) -> None:
    text = tr("{who} was barred for this reason: {reason}", who=person.who, reason=person.access.bar)
    done = tr("{who} is no longer barred.", who=person.who)
    ask_reason(parent, shell, tr("Lift the bar"), text, lambda desk, why: desk.records.unbar(person.id, why), done)


def ask_to_revoke(parent: QWidget, shell: Shell, person: Person) -> None:
    reason = line(tr("Reason"))

    def prepare() -> PersonJob:
        typed = reason.text()
        return lambda desk: desk.passes.revoke(person.id, typed)

    text = tr("Pass {who} will be refused at every desk. This cannot be undone.", who=person.who)
    fields = {tr("Reason"): reason}
    Question(parent, shell, tr("Revoke this pass"), text, tr("Revoke"), prepare, fields=fields, danger=True)


def ask_to_change_id(parent: QWidget, shell: Shell, person: Person, done: Callable[[Person], None]) -> None:
    new_id = line(tr("New id"))

    def prepare() -> PersonJob:
        typed = new_id.text()
        return lambda desk: desk.corrections.change_id(person.id, typed)

    text = tr("{who} keeps their samples and their history. The old id stops working.", who=person.who)
    fields = {tr("New id"): new_id}
    Question(parent, shell, tr("Change the id"), text, tr("Change"), prepare, done, fields, supervised=True)


def ask_to_renew(parent: QWidget, shell: Shell, person: Person) -> None:
    assert shell.state
    settings = shell.state.settings
    until, agreed = LastDay(), QCheckBox(tr("The person has read this text and agrees"))
    until.offer(settings.consent_days)

    def prepare() -> PersonJob:
        if not agreed.isChecked():
            raise ConsentError(tr("Ask the person, and tick the box if they agree."))
        day = until.day
        return lambda desk: desk.renew_consent(person.id, consent_to(settings, day, desk))

    fields = {tr("Text"): reading_box(tr("Consent text"), settings.consent_text), tr("Until"): until, "": agreed}
    text = tr("A new consent from {who}. It does not change their access.", who=person.who)
    Question(parent, shell, tr("Renew consent"), text, tr("Renew"), prepare, fields=fields)


def ask_to_export(parent: QWidget, shell: Shell, person: Person) -> None:
    as_records = QCheckBox(tr("Add the pictures as ISO/IEC 19794 records, for another biometric system"))
    as_records.setEnabled(bool(person.samples))

    def prepare() -> Callable[[Desk], Path] | None:
        iso = as_records.isChecked()
        if not (path := intake.choose_target(question, tr("Export a person's data"), "person.zip")):
            return None

        def export(desk: Desk) -> Path:
            desk.admin.export_person(person.id, path, iso)
            return path

        return export

    def done(path: Path) -> None:
        shell.said.emit(tr("Wrote {path}. It is not encrypted: hand it over, and delete it.", path=path), "good")

    text = tr(
        "One ZIP file with all that is held on {who}: a summary to read, the pictures and the visits. It is not "
        "encrypted.",
        who=person.who,
    )
    question = Question(parent, shell, tr("Export data"), text, tr("Export…"), prepare, done, {"": as_records})


def ask_to_erase(parent: QWidget, shell: Shell, person: Person) -> None:
    def show_receipt(receipt: Receipt) -> None:
        title, _, text = str(receipt).partition("\n\n")
        ReportDialog(parent, title, text)

    texts = [tr("This removes the record, pictures, templates and visits of {who}.", who=person.who)]
    if person.access.bar:
        texts.append(tr("The bar goes too: the station will no longer know this person."))
    if person.passage.on_site:
        texts.append(tr("They are on site, and will be missing from the roll call."))
    Question(
        parent,
        shell,
        tr("Erase this person?"),
        f"{' '.join(texts)}\n\n{erasure_warning()}",
        tr("Erase"),
        lambda: lambda desk: desk.erase(person.id),
        show_receipt,
        danger=True,
    )
