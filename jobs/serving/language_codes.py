"""Which codes of a client stand for the language that a system was built with."""

from typing import NamedTuple

from babel import Locale
from babel.core import get_global

from ...etl.formats.corpora.languages import normalised_code

_CHINESE = "zh"
_SYNONYMS = {"no": "nb", "zt": "zh-tw", "pb": "pt-br"}  # the last two are LibreTranslate's own
_SCRIPT_LETTERS = 4


class LanguageTag(NamedTuple):
    """The parts of a language code, spelt as BCP 47 does."""

    language: str
    script: str  # if the code names none, the usual one of its language in its region
    region: str  # or any other variant. It is empty if the code names none

    @classmethod
    def parse(cls, code: str) -> "LanguageTag":
        """The parts of a code in any spelling."""
        first, *subtags = code.lower().replace("_", "-").split("-")
        spelt = "-".join([_SYNONYMS.get(first, first), *subtags])
        language, *subtags = normalised_code(spelt).split("-")
        script = ""
        if subtags and len(subtags[0]) == _SCRIPT_LETTERS and subtags[0].isalpha():
            script = subtags.pop(0).title()
        region = "-".join(subtags).upper()
        return cls(language, script or _usual_script(language, region), region)


def serves(served: str, asked: str) -> bool:
    """Whether a system's language will do for the one that a client asked for.

    `fr` and `fr-CA` do for each other, but not `fr-FR` and `fr-CA`, nor any two scripts.
    """
    own, other = LanguageTag.parse(served), LanguageTag.parse(asked)
    if (own.language, own.script) != (other.language, other.script):
        return False
    if own.language == _CHINESE:  # its regions' codes stand for its scripts
        return True
    return own.region == other.region or not own.region or not other.region


def closeness(served: str, asked: str) -> tuple[bool, bool]:
    """What chooses among languages that all serve: the very code, and then one such as `fr-FR`."""
    own = LanguageTag.parse(served)
    return own == LanguageTag.parse(asked), own.region == own.language.upper()


def client_codes(served: str) -> list[str]:
    """The codes under which a language is listed: its own, and those that clients look for.

    A client such as Weblate tries its own code, and then ever shorter ones. So it would take `zh`
    for Chinese in either script.
    """
    language, script, region = LanguageTag.parse(served)
    has_usual_script = script == _usual_script(language, "") and language != _CHINESE
    general = language if has_usual_script else f"{language}-{script}"
    regional = [f"{general}-{region}"] if region and language != _CHINESE else []
    return list(dict.fromkeys([served, *regional, general]))


def language_name(code: str) -> str:
    """A language's English name, such as "French (CA)" for `fr-CA`, or else its code."""
    language, _, variant = normalised_code(code).partition("-")
    name = Locale("en").languages.get(language)
    if name is None:
        return code
    return f"{name} ({variant.upper()})" if variant else name


def _usual_script(language: str, region: str) -> str:
    """The script in which CLDR expects a language to be written in a region, or ""."""
    likely_tags = get_global("likely_subtags")  # such as zh_Hant_TW for zh_TW
    likely = likely_tags.get(f"{language}_{region}") or likely_tags.get(language)
    return likely.split("_")[1] if likely else ""
