"""Tells when a translation is in another language than it should be."""

import re
from functools import cache
from typing import Any

from ...etl.formats.corpora.language_tags import LanguageTag
from ...etl.writing.segmentation.protected import find_protected

# Another language must be so likely, and so many times likelier than the right one.
_LEAST_PROBABILITY = 0.3
_LEAST_ODDS = 100
_SAMPLE_CHARACTERS = 1_000
_NO_LANGUAGE = "zxx"  # the identifier's label for code and the like
_WORD = re.compile(r"[^\W\d_]+")


def is_in_wrong_language(source: str, text: str, language: str) -> bool:
    """Whether a source's translation is clearly not in this language. A short one seldom is."""
    ranking = _identifier().rank(_own_words(source, text)[:_SAMPLE_CHARACTERS])
    wanted = _language_of(language)
    own = [probability for label, probability in ranking if _language_of(label) == wanted]
    likeliest, probability = ranking[0]
    if not own or likeliest == _NO_LANGUAGE:
        return False
    return probability > max(_LEAST_PROBABILITY, _LEAST_ODDS * sum(own))


def _own_words(source: str, text: str) -> str:
    """A translation without its code, and without the words that it copies, such as names."""
    for start, end, _ in reversed(list(find_protected(text))):
        text = f"{text[:start]} {text[end:]}"
    copied = set(_WORD.findall(source.lower()))
    own = [word for word in text.split() if not copied.issuperset(_WORD.findall(word.lower()))]
    return " ".join(own)


@cache
def _language_of(code: str) -> str:
    """The language of a code, in the one spelling that all its codes share."""
    return LanguageTag.parse(code).language


@cache
def _identifier() -> Any:
    """langid.py's model (Lui & Baldwin 2012), which is loaded when it is first needed."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
