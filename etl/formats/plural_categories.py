"""A language's plural forms: CLDR's categories, as i18next and ICU have them, and gettext's.

Each form is known by the first of some numbers that takes it, so a form that was learnt from one
kind of catalogue serves the others too.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from gettext import c2py
from itertools import count
from typing import NamedTuple

from babel import Locale, UnknownLocaleError

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
ONE = "1"

_WHOLE_NUMBERS = [*range(1, 200), 0, 1_000_000]
_FRACTION = 1.5
_SEVERAL = "2"  # for a language's only form, which translates the plural
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9]\d?)\s*;\s*plural\s*=([^;]+)")
# msgfmt tries these counts, and lets a form omit the number only if it serves so few of them.
_TRIED_COUNTS = range(1001)
_FEW_COUNTS = 4


class PluralForm(NamedTuple):
    """One of the forms that a language has for counts, or for ranks."""

    number: str  # that takes it
    may_omit_count: bool  # not Russian's form for 1, which also serves 21 and 31


@cache
def plural_categories(language: str, is_ordinal: bool) -> Mapping[str, PluralForm]:
    """The forms of a language such as `fr`, by name. One that CLDR lacks gets those of English."""
    try:
        locale = Locale.parse(language)
    except (ValueError, UnknownLocaleError):
        locale = Locale("en")
    rule = locale.ordinal_form if is_ordinal else locale.plural_form
    names = [name for name in CATEGORIES if name in rule.tags or name == "other"]
    tried = {number: names.index(rule(number)) for number in [*_TRIED_COUNTS, *_WHOLE_NUMBERS]}
    return dict(zip(names, _forms(tried, len(names)), strict=True))


@lru_cache
def gettext_forms(declared: str) -> Sequence[PluralForm]:
    """The forms that a header's Plural-Forms declares. A malformed one raises a ValueError."""
    rule = _PLURAL_FORMS.search(declared)
    if rule is None:
        raise ValueError("it must be like nplurals=2; plural=(n != 1);")
    form_of = c2py(rule[2].strip())
    try:
        tried = {number: form_of(number) for number in [*_TRIED_COUNTS, *_WHOLE_NUMBERS]}
    except ZeroDivisionError as error:
        raise ValueError(str(error)) from error
    return _forms(tried, int(rule[1]))


def _forms(tried: Mapping[int, int], form_count: int) -> list[PluralForm]:
    """The forms, given which one each whole number takes. One that none takes is for fractions."""
    if form_count == 1:
        return [PluralForm(_SEVERAL, may_omit_count=False)]
    uses = Counter(tried[number] for number in _TRIED_COUNTS)
    firsts = {tried[number]: number for number in reversed(_WHOLE_NUMBERS)}
    fractions = count(_FRACTION)
    forms = []
    for form in range(form_count):
        number = firsts[form] if form in firsts else next(fractions)
        forms.append(PluralForm(str(number), 0 < uses[form] <= _FEW_COUNTS))
    return forms
