"""The translation memory: the sentences of a corpus, each with its translation there."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from upath import UPath

from ...etl.formats.message_context import MessageContext
from ...etl.formats.plain_pairs import message_pairs, plain_pairs
from ...etl.formats.plural_counts import holds_for_any_count
from ...etl.runtime.columns import as_matrix, as_vectors
from ...etl.runtime.files.parquet import as_batch, read_batch, write_batch
from ...etl.runtime.hashes import hash_strings
from ...etl.writing.preprocessor import Preprocessor
from ...etl.writing.segmentation.layout import is_one_paragraph, on_one_line
from ...schemas.arrow import MEMORY_ENTRIES
from ...schemas.protocols import Runner
from ...schemas.ragged import Array
from .concordance import Concordance
from .plural_endings import PluralEndings
from .similar_texts import SimilarTexts
from .uses import Use, choose_use
from .variant_index import VariantIndex, outline_keys

if TYPE_CHECKING:
    import polars as pl

_BUCKETS = "buckets"  # the stored column of `SimilarTexts.buckets`, whose rows are not the entries'
_USES = "uses"  # the stored column of each source's translations in context, if any source has some
_OUTLINE = "outline"  # the stored column of `outline_keys`, which format version 2 lacks
_MOST_WORDINGS = 50  # of one source, that are compared with one another
_USES_DECIMALS = 4  # so that the order of a sum breaks no tie


class NearMatch(NamedTuple):
    """A pair in the memory whose source is like some sentence."""

    source: str
    target: str
    similarity: float  # from 0 to 1


class _SortedPairs(NamedTuple):
    """Sources with one translation each, sorted by their keys."""

    keys: Array
    sources: SimilarTexts
    targets: pa.Array
    variants: VariantIndex
    uses: pa.Array | None = None  # a list for each, of structs with a target and a context


class TranslationMemory:
    """Looks up whole texts, paragraphs and sentences. Several threads may share one.

    A text is known by the 64-bit hash of its composed form, without the white space around it.
    """

    def __init__(
        self,
        layers: Sequence[_SortedPairs],
        learnt_uses: Mapping[str, list[Use]] | None = None,
        patterns: Sequence[str] = (),
    ) -> None:
        self._patterns = patterns  # of the corpus's further placeholders
        self._learnt_uses = learnt_uses or {}  # by `normalised_source`, the oldest first
        self._layers = [layer for layer in layers if len(layer.keys)]  # a later one wins

    @classmethod
    def load(cls, path: UPath | None, patterns: Sequence[str] = ()) -> TranslationMemory:
        """The memory that `write_memory` stored, or an empty one."""
        if path is None:
            return cls([], patterns=patterns)
        entries = read_batch(path)
        buckets = np.ascontiguousarray(as_matrix(entries[_BUCKETS]).T)
        sources = SimilarTexts(entries["source"], buckets)
        uses = entries[_USES] if _USES in entries.schema.names else None
        keys = entries["key"].to_numpy()
        variants = VariantIndex(
            keys, entries[_OUTLINE] if _OUTLINE in entries.schema.names else None
        )
        stored = _SortedPairs(keys, sources, entries["target"], variants, uses)
        return cls([stored], patterns=patterns)

    def with_learnt(
        self, pairs: Sequence[tuple[str, str]], uses: Mapping[str, list[Use]] | None = None
    ) -> TranslationMemory:
        """The memory with these pairs and uses too. A source's last translation wins."""
        sources = [source for source, _ in reversed(pairs)]
        targets = [target for _, target in reversed(pairs)]
        keys, newest = np.unique(memory_keys(sources), return_index=True)
        similar = SimilarTexts.index(pa.array(sources, pa.large_string()).take(newest))
        variants = VariantIndex(keys, outline_keys(similar.texts.to_pylist(), self._patterns))
        learnt = _SortedPairs(
            keys, similar, pa.array(targets, pa.large_string()).take(newest), variants
        )
        return TranslationMemory([*self._layers, learnt], uses, self._patterns)

    @cached_property
    def concordance(self) -> Concordance:
        """An index of the pairs in use, which is made when it is first needed."""
        keys = np.zeros(0, np.int64)
        sources = targets = pa.array([], pa.large_string())
        for layer in self._layers:
            kept = np.flatnonzero(~np.isin(keys, layer.keys))
            keys = np.concatenate([keys[kept], layer.keys])
            sources = _followed_by(sources.take(kept), layer.sources.texts)
            targets = _followed_by(targets.take(kept), layer.targets)
        return Concordance(sources, targets)

    @cached_property
    def plural_endings(self) -> PluralEndings:
        """The inflections in its plural forms, which are found when they are first needed."""
        uses = [use for each in self._learnt_uses.values() for use in each]
        for layer in self._layers:
            if layer.uses is not None:
                stored = layer.uses.flatten()
                is_form = pc.not_equal(pc.struct_field(stored, ["context", "number"]), "")
                uses[:0] = map(_as_use, stored.filter(is_form).to_pylist())
        forms = [(use.target, use.context) for use in uses if use.context and use.context.number]
        return PluralEndings(forms, self._has_target_word)

    def _has_target_word(self, letters: str) -> bool:
        """Whether any translation has a word, in any case."""
        word = rf"(?i)(?:^|\PL){letters}(?:\PL|$)"
        return any(pc.match_substring_regex(each.targets, word).true_count for each in self._layers)

    def look_up(self, sources: Sequence[str]) -> list[str | None]:
        """The translation of each text, or None if the memory lacks it."""
        keys = memory_keys(sources)
        translations: list[str | None] = [None] * len(sources)
        for layer in self._layers:
            firsts = np.searchsorted(layer.keys, keys, "left")
            ends = np.searchsorted(layer.keys, keys, "right")
            for number in np.flatnonzero(firsts < ends):
                translations[number] = layer.targets[firsts[number]].as_py()
        return translations

    def look_up_variants(self, sources: Sequence[str]) -> list[list[tuple[str, str]]]:
        """For each text, the pairs whose sources may be variants of it, the learnt ones first."""
        outlines = outline_keys(sources, self._patterns)
        keys = outlines.fill_null(pa.array(memory_keys(sources))).to_numpy()
        found: list[list[tuple[str, str]]] = [[] for _ in sources]
        for layer in reversed(self._layers):
            for number, row in layer.variants.find(keys):
                found[number].append((layer.sources.texts[row].as_py(), layer.targets[row].as_py()))
        return found

    def look_up_in_context(
        self, sources: Sequence[str], contexts: Sequence[MessageContext]
    ) -> list[Use | None]:
        """The use of each message that suits its context, or None if it has none of that form."""
        messages = [context.plural or text for text, context in zip(sources, contexts, strict=True)]
        found = []
        for message, key, context in zip(messages, memory_keys(messages), contexts, strict=True):
            learnt = self._learnt_uses.get(normalised_source(message), [])
            stored = [_stored_uses(layer, key) for layer in reversed(self._layers)]
            found.append(choose_use(context, [learnt, *stored]))
        return found

    def near_matches(self, sentences: Sequence[str], least: float) -> dict[int, NearMatch]:
        """The nearest match of each sentence that has one of similarity `least`, by its index."""
        matches: dict[int, NearMatch] = {}
        for layer in self._layers:
            rows, similarities = layer.sources.nearest(sentences, least)
            for number in np.flatnonzero(similarities).tolist():
                if number not in matches or similarities[number] >= matches[number].similarity:
                    source = layer.sources.texts[rows[number]].as_py()
                    target = layer.targets[rows[number]].as_py()
                    matches[number] = NearMatch(source, target, similarities[number])
        return matches


def _stored_uses(layer: _SortedPairs, key: int) -> list[Use]:
    """The uses that a layer has of the source with this key, the oldest first."""
    row = np.searchsorted(layer.keys, key)
    if layer.uses is None or row == len(layer.keys) or layer.keys[row] != key:
        return []
    return list(map(_as_use, layer.uses[row].as_py() or []))


def _as_use(stored: dict[str, Any]) -> Use:
    """A use as the memory's file has it."""
    return Use(stored["target"], MessageContext(**stored["context"]))


def _followed_by(texts: pa.Array, more: pa.Array) -> pa.Array:
    """Two arrays of texts as one."""
    return pa.concat_arrays([texts, more.cast(texts.type)])


def normalised_source(text: str) -> str:
    """A text as the memory compares it: composed, and without the white space around it."""
    return unicodedata.normalize("NFC", text.strip())


def memory_keys(sources: Sequence[str]) -> np.ndarray:
    """The key of each text: int64 [texts]."""
    normalised = [normalised_source(source) for source in sources]
    return hash_strings(pa.array(normalised, pa.large_string()))


def write_memory(
    batches: Iterable[pa.RecordBatch],
    preprocessor: Preprocessor,
    out: UPath,
    spool: UPath,
    runner: Runner,
) -> None:
    """Store batches of MESSAGE_PAIRS as a memory.

    Of a source's translations it keeps the most typical, and of those the latest. One that was
    given for the source itself beats one that was cut out of a longer text. Beside that it keeps
    each translation that has a context.
    """
    import polars as pl

    entries = runner.stream(partial(_memory_entries, preprocessor), batches, spool)
    table = pl.DataFrame(pa.Table.from_batches(entries, MEMORY_ENTRIES)).with_row_index("place")
    ranks = {"whole": pl.col("whole").any(), "uses": pl.len(), "latest": pl.col("place").max()}
    has_context = pl.col("context").is_not_null()
    translations = (
        table.filter(~has_context).group_by("key", "target").agg(pl.col("source").last(), **ranks)
    )
    ranked = _with_shared_uses(translations).sort("key", *ranks)
    best = ranked.unique("key", keep="last", maintain_order=True)
    best = best.select("key", "source", "target")
    uses = (
        table.filter(has_context).group_by("key").agg(pl.struct("target", "context").alias(_USES))
    )
    if len(uses):
        best = best.join(uses, on="key", how="left", maintain_order="left")
    stored = as_batch(best.to_arrow())
    buckets = SimilarTexts.index(stored["source"]).buckets
    outlines = outline_keys(stored["source"].to_pylist(), preprocessor.rules.patterns)
    stored = stored.append_column(_OUTLINE, outlines)
    write_batch(out, stored.append_column(_BUCKETS, as_vectors(buckets.T)), small=True)


def _with_shared_uses(translations: pl.DataFrame) -> pl.DataFrame:
    """The translations, where each repeated one gains its rivals' `uses` by how like them it is.

    So of a stock sentence's many wordings, that in their midst beats an odd one with one more use.
    """
    import polars as pl

    rows = translations.sort("uses", "latest", descending=True)
    repeated = rows.with_row_index("row").filter(pl.col("uses") > 1)
    groups = repeated.group_by("key").agg(pl.col("row", "target").head(_MOST_WORDINGS))
    uses = rows["uses"].to_numpy().astype(float)
    # Between two wordings, sharing changes nothing.
    for _, numbers, targets in groups.filter(pl.col("row").list.len() > 2).iter_rows():
        uses[numbers] = cdist(targets, targets, scorer=Indel.normalized_similarity) @ uses[numbers]
    return rows.with_columns(uses=uses.round(_USES_DECIMALS))


def _memory_entries(preprocessor: Preprocessor, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from MESSAGE_PAIRS to MEMORY_ENTRIES, for the pairs and for their parts."""
    rows: list[tuple[str, str, bool, MessageContext | None]] = []
    for pair in message_pairs(pairs):
        if pair.context:
            rows.append((pair.message, pair.target, True, pair.context))
        if holds_for_any_count(pair):
            rows.append((pair.source, pair.target, True, None))
        for plain in plain_pairs(pair, preprocessor.target_language):
            parts = remembered_parts(pair.source, preprocessor.split_pair(*plain))
            rows += [(source, target, False, None) for source, target in parts]
    sources, *others = zip(*rows, strict=True)
    return pa.record_batch([memory_keys(sources), sources, *others], MEMORY_ENTRIES)


def remembered_parts(source: str, sentences: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The entries for those of a source's plain sentences that are not itself, on one line."""
    for source_sentence, target_sentence in sentences:
        if source_sentence != source and is_one_paragraph(source_sentence):
            yield source_sentence, on_one_line(target_sentence)
