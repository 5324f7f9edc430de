"""A language code's parts: its language, its script and its region."""

from typing import NamedTuple

from babel.core import get_global

from .languages import normalised_code

# `zt` and `pb` are LibreTranslate's own, and `pob` is OPUS's.
_SYNONYMS = {"no": "nb", "zt": "zh-tw", "pb": "pt-br", "pob": "pt-br"}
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
        return cls(language, script or usual_script(language, region), region)


def usual_script(language: str, region: str = "") -> str:
    """The script in which CLDR expects a language to be written in a region, or ""."""
    likely_tags = get_global("likely_subtags")  # such as zh_Hant_TW for zh_TW
    likely = likely_tags.get(f"{language}_{region}") or likely_tags.get(language)
    return likely.split("_")[1] if likely else ""
