"""What an import did or, in a dry run, would do."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from station.domain.people import Person
from station.domain.traits import from_key, key, traits_label
from station.support.language import tr

_MISSING_SHOWN = 20
_CHANGES = ("added", "updated", "missing")


class Change(NamedTuple):
    id: str
    name: str
    what: str

    @property
    def who(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id


@dataclass
class ImportReport:
    """`enrolled` has the ids whose offered samples are in the gallery now. `traits` and `cautions` count people.

    `refused`, `excepted` and `ignored` give a reason for each line, file or column. What is `excepted` was offered but
    is recorded as an exception. `missing` has the staff with access whom a staff list lacks.
    `erased` has the ids that were passed over as erased, `need_supervisor` those refused for want of one, and
    `incomplete` those whom `allow_partial` would enroll.
    """

    dry_run: bool = False
    needs_consent: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    added: list[Change] = field(default_factory=list)
    updated: list[Change] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    enrolled: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    excepted: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    missing: list[Change] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)
    need_supervisor: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    traits: Counter[str] = field(default_factory=Counter)
    cautions: Counter[str] = field(default_factory=Counter)

    def note(self, before: Person | None, after: Person) -> None:
        if before == after:
            self.unchanged.append(after.id)
            return
        old, new = _shown(before or Person(after.id, name=after.name)), _shown(after)
        parts = [
            tr("{field}: {new} (was {old})", field=name, new=new[name], old=old[name])
            if before
            else f"{name}: {new[name]}"
            for name in new
            if new[name] != old[name]
        ]
        if after.access.hindrance and not after.access.bar and (not before or before.access != after.access):
            parts.append(tr("may not come in now"))
        if not before:
            self.added.append(Change(after.id, after.name, "; ".join(parts + [tr("no photo")] * (not after.samples))))
        elif parts:
            self.updated.append(Change(after.id, after.name, "; ".join(parts)))
        else:
            self.unchanged.append(after.id)

    def count(self, person: Person) -> None:
        self.enrolled.append(person.id)
        self.traits[key(person.traits)] += 1
        self.cautions.update(person.cautions)

    @property
    def summary(self) -> str:
        return tr(
            "New: {new:,}. Changed: {changed:,}. Unchanged: {same:,}. Rows refused: {rows:,}.",
            new=len(self.added),
            changed=len(self.updated),
            same=len(self.unchanged),
            rows=len(self.refused),
        )

    @property
    def remarks(self) -> list[str]:
        return [tr("For {count} of them: {caution}", count=count, caution=one) for one, count in self.cautions.items()]

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {name: [one._asdict() for one in getattr(self, name)] for name in _CHANGES}

    def __str__(self) -> str:
        lines = [
            *(f"{place}: {reason}" for place, reason in self.refused.items()),
            *(tr("{place}, excepted: {reason}", place=place, reason=why) for place, why in self.excepted.items()),
            *(tr("{place}, ignored: {reason}", place=place, reason=why) for place, why in self.ignored.items()),
            *(tr("New: {who}: {what}", who=one.who, what=one.what) for one in self.added),
            *(tr("Changed: {who}: {what}", who=one.who, what=one.what) for one in self.updated),
        ]
        if self.missing:
            some = ", ".join(one.who for one in self.missing[:_MISSING_SHOWN])
            some += ", …" * (len(self.missing) > _MISSING_SHOWN)
            lines.append(
                tr("Not on the list, and left as they are ({count:,}): {some}", count=len(self.missing), some=some)
            )
        if self.columns:
            read = ", ".join(f"{name}={header}" for name, header in self.columns.items())
            lines.append(tr("Columns read: {columns}", columns=read))
        lines += [self.summary, tr("People enrolled: {people}.", people=len(self.enrolled))]
        lines += [f"  {traits_label(from_key(traits))}: {count}" for traits, count in self.traits.most_common()]
        return "\n".join([*lines, *self.remarks, *[tr("This was a dry run. Nothing was changed.")] * self.dry_run])


def _shown(person: Person) -> dict[str, str]:
    return {
        tr("name"): person.name or tr("none"),
        tr("department"): person.organisation or tr("none"),
        tr("access"): str(replace(person.access, bar="")),
        tr("samples"): person.summary,
        tr("consent until"): person.consent.until or tr("none"),
    }
