"""What Unicode's CLDR says of a language's numbers: their separators, and the units after them."""

import unicodedata
from functools import cache
from typing import NamedTuple

from babel import Locale, localedata
from babel.numbers import get_currency_name, get_decimal_symbol, get_group_symbol
from babel.units import format_unit

from ...formats.corpora.language_tags import LanguageTag

_MEASURED = ("duration", "length", "area", "mass", "digital", "frequency", "energy", "power")
_OTHER_UNITS = ("volume-liter", "volume-milliliter", "electric-volt", "concentr-percent")
_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CNY")
_SIGNS = frozenset("%‰°")
_MOSTLY_NO_UNITS = frozenset(["in", "pm"])  # inches and picometres
_EXAMPLE = 7  # a number after which a unit is plural


class Separators(NamedTuple):
    """The marks inside a number."""

    thousands: str
    decimal: str


@cache
def usual_separators(language: str) -> Separators | None:
    """A language's separators, if CLDR has the language."""
    locale = _locale(language)
    return Separators(get_group_symbol(locale), get_decimal_symbol(locale)) if locale else None


def is_currency_sign(text: str) -> bool:
    """Whether a token is a sign such as €."""
    return len(text) == 1 and unicodedata.category(text) == "Sc"


def is_unit(text: str, language: str) -> bool:
    """Whether a token is a unit or a currency, as a sign or in a language's words."""
    return text in _SIGNS or is_currency_sign(text) or text.lower() in _units(language)


@cache
def _units(language: str) -> frozenset[str]:
    """The names and the symbols of the common units and currencies, in lower case."""
    locale = _locale(language)
    if locale is None:
        return frozenset()
    units = [unit for unit in map(str, locale.unit_display_names) if unit.startswith(_MEASURED)]
    names = list(_CURRENCIES)
    names += [get_currency_name(code, _EXAMPLE, locale).split()[-1] for code in _CURRENCIES]
    for unit in [*units, *_OTHER_UNITS]:
        for length in ("long", "short", "narrow"):
            names.append(format_unit(_EXAMPLE, unit, length, locale=locale))
    return frozenset(name.strip(f"{_EXAMPLE} \xa0").lower() for name in names) - _MOSTLY_NO_UNITS


def _locale(code: str) -> Locale | None:
    """CLDR's locale for a language in its region, or else for the language alone."""
    language, _, region = LanguageTag.parse(code)
    known = filter(localedata.exists, [f"{language}_{region}", language])
    return next(map(Locale.parse, known), None)
