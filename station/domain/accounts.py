"""Who may do what."""

from dataclasses import dataclass
from enum import StrEnum

from station.errors import AccessError
from station.support.language import tr

FIRST_ACCOUNT = "admin"


class Permission(StrEnum):
    """To override is to set a check aside, with a reason."""

    VIEW = "view"
    VISIT = "visit"
    ENROLL = "enroll"
    OVERRIDE = "override"
    ERASE = "erase"
    EXPORT = "export"
    CONFIGURE = "configure"
    MANAGE_ACCOUNTS = "manage accounts"
    AUDIT = "audit"
    BACK_UP = "back up"


class Role(StrEnum):
    OPERATOR = "operator"
    ADMINISTRATOR = "administrator"

    @property
    def label(self) -> str:
        return tr("operator") if self is Role.OPERATOR else tr("administrator")


_GRANTED = {
    Role.OPERATOR: {Permission.VIEW, Permission.VISIT, Permission.ENROLL},
    Role.ADMINISTRATOR: set(Permission),
}


@dataclass(frozen=True)
class Account:
    name: str
    role: Role

    def may(self, permission: Permission) -> bool:
        return permission in _GRANTED[self.role]

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            raise AccessError(tr("Only an administrator may do this. Sign in as one."), "not_permitted")
