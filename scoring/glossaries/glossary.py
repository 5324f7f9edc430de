"""`Glossary`: source terms, each with the forms that its translation may take."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping

import pyarrow as pa
from upath import UPath

from ...etl.formats.corpora.characters import is_unicode
from ...etl.formats.corpora.languages import language_of_code
from ...etl.formats.corpora.omissions import Pair
from ...etl.formats.corpora.terms import read_terms
from ...etl.runtime.files.parquet import read_batch, write_batch
from ...etl.runtime.files.paths import PathLike, as_path
from ...etl.writing.segmentation.letter_case import fold
from ...schemas.arrow import TEXT_PAIRS
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from .keys import term_key

_FORM_SEPARATOR = "|"
_DO_NOT_TRANSLATE = "do not translate"
_LINE_BREAK = re.compile(r"\s*[\t-\r\x85\u2028\u2029]\s*")  # or a tab; a form must stay on its line


class Glossary:
    """Terms that a translator must use. It never changes, so several threads may share one.

        glossary = Glossary.from_pairs([("view", "vue|vues"), ("Django", "")], "en", "fr")
        translator.translate("The Django view.", glossary=glossary)

    A target that is empty, is the source's own text, or says "do not translate" keeps the term.
    """

    def __init__(self, pairs: list[Pair], source_language: str, target_language: str) -> None:
        self.source_language = source_language
        self.target_language = target_language
        self._pairs = pairs
        self._pairs_by_key: dict[str, list[Pair]] = {}
        for pair in pairs:
            self._pairs_by_key.setdefault(term_key(pair[0]), []).append(pair)
        self._folded_keys = sorted(fold(key, source_language) for key in self._pairs_by_key)

    @classmethod
    def from_pairs(
        cls, pairs: Iterable[Pair] | Mapping[str, str], source_language: str, target_language: str
    ) -> Glossary:
        """A glossary from pairs of a source term and its target, or from a dictionary of them."""
        entries = pairs.items() if isinstance(pairs, Mapping) else pairs
        checked = [_checked_pair(number, entry) for number, entry in enumerate(entries, 1)]
        return cls(checked, source_language, target_language)

    @classmethod
    def read(cls, path: PathLike, source_language: str, target_language: str) -> Glossary:
        """The glossary in a TBX file, or in two columns of any corpus format."""
        settings = CorpusFileSettings(
            source_language=source_language, target_language=target_language
        )
        return cls(read_terms(as_path(path), settings), source_language, target_language)

    @classmethod
    def load(cls, path: UPath, source_language: str, target_language: str) -> Glossary:
        """The glossary that `save` wrote."""
        columns = read_batch(path).to_pydict()
        pairs = list(zip(columns["source"], columns["target"], strict=True))
        return cls(pairs, source_language, target_language)

    def save(self, path: UPath) -> None:
        """Write it as a Parquet file with the columns `source` and `target`."""
        sources = [source for source, _ in self._pairs]
        targets = [target for _, target in self._pairs]
        write_batch(path, pa.record_batch([sources, targets], TEXT_PAIRS))

    def __len__(self) -> int:
        """The number of its distinct source terms."""
        return len(self._pairs_by_key)

    def next_key(self, folded_key: str) -> str:
        """Of the terms' keys in lower case, the first that does not sort before this one, or "".

        It is this very key if a term has it, and otherwise starts with it if any key does.
        """
        place = bisect_left(self._folded_keys, folded_key)
        return self._folded_keys[place] if place < len(self._folded_keys) else ""

    def forms(self, key: str) -> list[str | None]:
        """The forms of the term with this key, if there is one. None means "do not translate"."""
        forms: list[str | None] = []
        for source, target in self._pairs_by_key.get(key, ()):
            cell = [target] if target == source else target.split(_FORM_SEPARATOR)
            listed = [_LINE_BREAK.sub(" ", form.strip()) for form in cell if form.strip()]
            for form in listed or [source]:
                is_kept = form == source or form.lower() == _DO_NOT_TRANSLATE
                forms.append(None if is_kept else form)
        return forms


def check_glossary(glossary: object, source_language: str, target_language: str) -> None:
    """Refuse anything but a glossary for these languages."""
    if not isinstance(glossary, Glossary):
        raise DbicsError("a glossary must come from Glossary.read or Glossary.from_pairs")
    own = (glossary.source_language, glossary.target_language)
    wanted = (source_language, target_language)
    if list(map(language_of_code, own)) != list(map(language_of_code, wanted)):
        raise DbicsError(f"the glossary is from {' to '.join(own)}, not from {' to '.join(wanted)}")


def _checked_pair(number: int, entry: object) -> Pair:
    """An entry that a caller gave, without the white space around its two texts."""
    match entry:
        case (str(source), str(target)) if source.strip():
            if is_unicode(source + target):
                return source.strip(), target.strip()
    raise DbicsError(f"glossary entry {number} is not a source term and a target, both as text")
