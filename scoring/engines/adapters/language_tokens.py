"""The tokens by which a multilingual model is told its languages."""

import re
from collections.abc import Collection
from typing import NamedTuple

from babel.core import get_global

from ....etl.formats.corpora.language_tags import LanguageTag
from ....schemas.errors import DbicsError

# Each family's spelling of a token, whose group is the language's code.
_NLLB = re.compile(r"([a-z]{3}_[A-Z][a-z]{3})")
_M2M_100 = re.compile(r"__([a-z]{2,3})__")
_MBART_50 = re.compile(r"([a-z]{2}_[A-Z]{2})")
_OPUS_MT = re.compile(r">>(\w{2,20})<<")
_ONLY_IN_MBART_50 = "af_ZA"  # the first mBART has such tokens too, and sets its own
_LONG_CODE_LETTERS = 3
_SAME_LANGUAGES = {"fil": "tl", "pbt": "ps", "iw": "he"}
_SAME_SCRIPTS = {"Kore": "Hang"}


class LanguageMarks(NamedTuple):
    """Where a model takes the tokens of one pair of languages. It may take none."""

    source_start: str = ""  # the first token of each source
    target_start: str = ""  # that of each translation
    prefix: str = ""  # a word before each source's text


class LanguageTokens:
    """The tokens for languages that a model's vocabulary has, if it has any."""

    def __init__(self, vocabulary: Collection[str]) -> None:
        families = [_NLLB, _M2M_100, *([_MBART_50] if _ONLY_IN_MBART_50 in vocabulary else [])]
        self._for_both_sides = _tokens_by_code(vocabulary, families)
        self._for_targets = _tokens_by_code(vocabulary, [_OPUS_MT])

    def __bool__(self) -> bool:
        """Whether the model must be told a language."""
        return bool(self._for_both_sides or self._for_targets)

    @property
    def names_source(self) -> bool:
        """Whether the model is told the source's language too."""
        return bool(self._for_both_sides)

    def marks(self, source: str, target: str) -> LanguageMarks:
        """The tokens for two languages, each named by the model's own code or by any other."""
        if tokens := self._for_both_sides:
            return LanguageMarks(_choose(source, tokens), _choose(target, tokens))
        if tokens := self._for_targets:
            return LanguageMarks(prefix=_choose(target, tokens))
        return LanguageMarks()


def has_target_token(prefix: str) -> bool:
    """Whether a user's prefix tells an OPUS-MT model its language already."""
    return bool(_OPUS_MT.match(prefix))


def _tokens_by_code(vocabulary: Collection[str], families: list[re.Pattern[str]]) -> dict[str, str]:
    """The tokens of the first family that a vocabulary has, by their codes."""
    for family in families:
        matches = filter(None, map(family.fullmatch, vocabulary))
        if tokens := {match[1]: match[0] for match in matches}:
            return tokens
    return {}


def _choose(code: str, tokens: dict[str, str]) -> str:
    """The token for a language in its script: that of its region, or else one without a region."""
    if code in tokens:
        return tokens[code]
    wanted = _tag(code)
    related = sorted(own for own in tokens if _tag(own).language == wanted.language)
    suitable = [own for own in related if _tag(own).script == wanted.script]
    if not suitable:
        others = f" (it has {', '.join(related)})" if related else ""
        raise DbicsError(
            f"the engine has no token for the language {code}{others}: "
            "name its own two codes with --engine-languages"
        )
    best = max(suitable, key=lambda own: (_tag(own).region == wanted.region, not _tag(own).region))
    return tokens[best]


def _tag(code: str) -> LanguageTag:
    """The parts of a code, whose language may have three letters, as `arb` for Arabic has."""
    language, *rest = re.split("[-_]", code, maxsplit=1)
    if len(language) == _LONG_CODE_LETTERS:
        language = get_global("language_aliases").get(language, language)
    tag = LanguageTag.parse("_".join([_SAME_LANGUAGES.get(language, language), *rest]))
    return tag._replace(script=_SAME_SCRIPTS.get(tag.script, tag.script))
