"""Translation of what the operator reads. Catalogues are `resources/locale/LANGUAGE/LC_MESSAGES/station.mo`."""

import gettext

from station.support import assets

catalogue = gettext.translation("station", assets.RESOURCES / "locale", fallback=True)


def tr(text: str, /, **values: object) -> str:
    """`text` must be a literal, so that it can be extracted; `values` fill its braces."""
    return catalogue.gettext(text).format(**values)
