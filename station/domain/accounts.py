"""Who may do what."""

from dataclasses import dataclass
from enum import StrEnum

from station.errors import AccessError
from station.support.language import tr

FIRST_ACCOUNT = "admin"
# The code of a refusal that a supervisor's approval would lift.
NEEDS_APPROVAL = "needs_approval"


class Permission(StrEnum):
    """To override is to set a check aside, with a reason."""

    VIEW = "view"
    VISIT = "visit"
    ENROLL = "enroll"
    OVERRIDE = "override"
    BAR = "bar"
    ERASE = "erase"
    EXPORT = "export"
    CONFIGURE = "configure"
    MANAGE_ACCOUNTS = "manage accounts"
    AUDIT = "audit"
    BACK_UP = "back up"


class Role(StrEnum):
    OPERATOR = "operator"
    SUPERVISOR = "supervisor"
    ADMINISTRATOR = "administrator"

    @property
    def label(self) -> str:
        return dict(zip(Role, (tr("operator"), tr("supervisor"), tr("administrator")), strict=True))[self]


_EVERYDAY = {Permission.VIEW, Permission.VISIT, Permission.ENROLL}
_GRANTED = {
    Role.OPERATOR: _EVERYDAY,
    Role.SUPERVISOR: {*_EVERYDAY, Permission.OVERRIDE},
    Role.ADMINISTRATOR: set(Permission),
}


@dataclass(frozen=True)
class Account:
    name: str
    role: Role

    def may(self, permission: Permission) -> bool:
        return permission in _GRANTED[self.role]

    def require(self, permission: Permission) -> None:
        if self.may(permission):
            return
        if permission is Permission.OVERRIDE:
            raise AccessError(tr("Only a supervisor or an administrator may do this. Ask one."), NEEDS_APPROVAL)
        raise AccessError(tr("Only an administrator may do this. Sign in as one."), "not_permitted")
