"""A request's parameters, each with its check and its limits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import HTTPException, Request

from ...schemas.serve_settings import ServeSettings
from ...scoring.glossaries.keys import term_key
from .bodies import parse_json, read_values
from .refusals import bad_request, too_large

AUTO = "auto"  # the source language that asks for detection

_MAX_ALTERNATIVES = 10  # fewer than the command allows, since others wait meanwhile
_MAX_GLOSSARY_CHARACTERS = 200_000  # in a request; a larger glossary belongs in the system
_MAX_FORM_CHARACTERS = 500_000  # in the forms of all terms, counted wherever a text has one
_MAX_CODE_CHARACTERS = 35  # of a language code, as RFC 5646 advises

_SWITCH_VALUES = {"true": True, "1": True, "false": False, "0": False}

GlossaryPairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Parameters:
    """The values that a client sent. Each method checks one, and refuses the request for it."""

    values: dict[str, Any]
    settings: ServeSettings

    @classmethod
    async def read(cls, request: Request, settings: ServeSettings) -> Parameters:
        """The parameters of a request."""
        return cls(await read_values(request, settings.max_texts), settings)

    def string(self, name: str, default: str | None = None) -> str:
        """A parameter that is a string. Without a default it is required."""
        value = self.values.get(name)
        if value in (None, ""):
            value = default
        if value is None:
            raise bad_request(f"missing {name} parameter")
        if not isinstance(value, str):
            raise bad_request(f"{name} parameter must be a string")
        return value

    def language(self, name: str) -> str:
        """A required parameter that is a language code."""
        code = self.string(name)
        if len(code) > _MAX_CODE_CHARACTERS:
            raise bad_request(f"{name} parameter is not a language code")
        return code

    def is_list(self, name: str) -> bool:
        """Whether a parameter came as a list, so that the answer must be one too."""
        return isinstance(self.values.get(name), list)

    def texts(self, name: str) -> list[str]:
        """A required parameter that is a text or a list of texts, within the limits on both."""
        texts = self.values[name] if self.is_list(name) else [self.string(name)]
        if not texts:
            raise bad_request(f"missing {name} parameter")
        if len(texts) > self.settings.max_texts:
            raise too_large(len(texts), self.settings.max_texts, "texts")
        if not all(isinstance(text, str) for text in texts):
            raise bad_request(f"{name} parameter must be a string or a list of strings")
        characters = sum(map(len, texts))
        if characters > self.settings.max_characters:
            raise too_large(characters, self.settings.max_characters, "characters")
        return texts

    def text_format(self) -> str:
        """The format of the texts: `text` or `html`."""
        text_format = self.string("format", "text")
        if text_format not in ("text", "html"):
            raise HTTPException(HTTPStatus.BAD_REQUEST, f"{text_format} format is not supported")
        return text_format

    def alternatives(self) -> int:
        """How many other translations of each text are wanted."""
        try:
            count = int(str(self.values.get("alternatives") or 0))
        except ValueError:
            raise bad_request("alternatives parameter is not a number") from None
        if count > _MAX_ALTERNATIVES:
            raise bad_request(f"alternatives parameter must be <= {_MAX_ALTERNATIVES}")
        return max(count, 0)

    def switch(self, name: str) -> bool:
        """A parameter that is true or false, and by default false."""
        spelling = str(self.values.get(name) or False).lower()
        if spelling not in _SWITCH_VALUES:
            raise bad_request(f"{name} parameter must be true or false")
        return _SWITCH_VALUES[spelling]

    def glossary(self) -> GlossaryPairs:
        """The request's glossary: an object that gives each term one target form, or a list."""
        entries = self.values.get("glossary") or {}
        if isinstance(entries, str):  # a form's field holds it as JSON
            entries = parse_json(entries.encode(), "glossary parameter")
        if not isinstance(entries, dict):
            raise bad_request('glossary parameter must be an object, as {"term": "translation"}')
        pairs = []
        for number, (term, forms) in enumerate(entries.items(), 1):
            if not term.strip():
                raise bad_request(f"glossary entry {number} has no term")
            for form in forms if isinstance(forms, list) else [forms]:
                if not isinstance(form, str):
                    raise bad_request(f"the glossary's translation of {term} must be a string")
                pairs.append((term, form))
        characters = count_characters(pairs)
        if characters > _MAX_GLOSSARY_CHARACTERS:
            raise too_large(characters, _MAX_GLOSSARY_CHARACTERS, "characters of glossary")
        return tuple(pairs)


def count_characters(pairs: Iterable[tuple[str, str]]) -> int:
    """The characters on both sides of some pairs."""
    return sum(len(source) + len(target) for source, target in pairs)


def count_form_characters(glossary: GlossaryPairs, texts: Sequence[str]) -> int:
    """The characters of the forms that the search may have to try. Too many are refused.

    A term's forms count once for each place at which the texts have its letters.
    """
    characters_by_key: Counter[str] = Counter()
    for term, form in glossary:
        characters_by_key[term_key(term).casefold()] += len(form)
    text = term_key(" ".join(texts)).casefold()
    characters = sum(text.count(key) * count for key, count in characters_by_key.items())
    if characters > _MAX_FORM_CHARACTERS:
        unit = "characters of glossary forms, counted at each use of their terms,"
        raise too_large(characters, _MAX_FORM_CHARACTERS, unit)
    return characters
