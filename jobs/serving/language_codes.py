"""Which codes of a client stand for the language that a system was built with."""

from babel import Locale

from ...etl.formats.corpora.language_tags import LanguageTag, usual_script
from ...etl.formats.corpora.languages import normalised_code

_CHINESE = "zh"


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
    has_usual_script = script == usual_script(language) and language != _CHINESE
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
