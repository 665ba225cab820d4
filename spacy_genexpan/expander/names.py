"""Names as text: their form in a list, and when two are the same."""

import re
import unicodedata
from collections.abc import Iterable


def listed(names: Iterable[str]) -> list[str]:
    """Each name as it stands in a list: after a space, and with the comma that ends it."""
    return [f" {' '.join(name.split())}," for name in names]


def spelling(name: str) -> str:
    """Equal for names that differ only in case, accents, spaces, punctuation or an article."""
    plain = unicodedata.normalize("NFKD", name.casefold()).replace("&", "and")
    return re.sub(r"^(?:the|an?)\s+(?=\S)|[\s\u0300-\u036f.,'’\"()_-]", "", plain) or name
