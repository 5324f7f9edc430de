"""The plural categories of Unicode's CLDR, by which i18next and ICU choose a message's form."""

from functools import cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError

CATEGORIES = ("zero", "one", "two", "few", "many", "other")

_LARGER_COUNTS = range(2, 200)


class PluralCategories(NamedTuple):
    """The forms that a language has for counts, or for ranks."""

    names: list[str]
    one_serves_more: bool  # as in Russian, where it is also the form for 21

    def model_of(self, category: str, forms: dict[str, str], count: str) -> str:
        """Which of a source's forms a category translates. `count` stands for the number in them.

        A form such as "a file" cannot serve for 21.
        """
        if category not in forms:
            return "other"
        omits_count = count in forms["other"] and count not in forms[category]
        return "other" if category == "one" and self.one_serves_more and omits_count else category


@cache
def plural_categories(language: str, is_ordinal: bool) -> PluralCategories:
    """The categories of a language such as `fr`. One that CLDR lacks gets those of English."""
    try:
        locale = Locale.parse(language)
    except (ValueError, UnknownLocaleError):
        locale = Locale("en")
    rule = locale.ordinal_form if is_ordinal else locale.plural_form
    names = [name for name in CATEGORIES if name in rule.tags or name == "other"]
    return PluralCategories(names, any(rule(count) == "one" for count in _LARGER_COUNTS))
