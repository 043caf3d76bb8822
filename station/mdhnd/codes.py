"""The paper's four BCH codes and one LDPC code, by name. Nothing here is slow to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Code:
    """Its sparse graph is every cyclic shift of `orbits` parity checks, each on `check_weight` bits."""

    length: int
    message: int
    check_weight: int
    orbits: int = 1
    family: str = "BCH"

    @property
    def name(self) -> str:
        return str(self.length) if self.family == "BCH" else self.family.lower()

    @property
    def label(self) -> str:
        return f"{self.family}({self.length},{self.message})"


CODES = {
    code.name: code
    for code in (
        Code(63, 45, check_weight=16, orbits=3),
        Code(127, 85, check_weight=32, orbits=2),
        Code(255, 187, check_weight=60),
        Code(511, 376, check_weight=112),
        Code(255, 175, check_weight=16, family="LDPC"),
    )
}
DESK_CODE = CODES["511"]
