"""`CorpusReader`: the pairs of a corpus in any format, as batches of text."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat

import pyarrow as pa
from upath import UPath

from ....schemas.arrow import MESSAGE_PAIRS, TEXT_PAIRS
from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from .admission import Admission, unapproved_reason
from .catalogue import CORPUS_FORMATS, format_of
from .direction import Declared, files_to_pass_over
from .files import CorpusFile
from .finding import find_corpus_files
from .found_pair import FoundPair
from .json_catalogues import is_catalogue, with_catalogues_paired
from .languages import OneVariant, OtherLanguagesError
from .omissions import EMPTY_SIDE, FILE_IN_OTHER_LANGUAGES, CorpusEntry, Omissions, Pair
from .sides import check_side, read_sides

FileEntry = tuple[CorpusFile, CorpusEntry]
_Rule = Callable[[CorpusFile, FoundPair], str]  # gives the reason to leave a pair out, or ""


class CorpusReader:
    """Streams the pairs of corpus files, and of the folders and zip archives that hold some.

    It gives the pairs that `Admission` admits, duplicates included. `left_out` counts the other
    entries by reason, and is complete once the batches have been read. `paths` lists its files.
    """

    def __init__(self, paths: Sequence[UPath], settings: CorpusFileSettings) -> None:
        self.settings = settings
        self.files = self._find_files(paths)
        self.paths = list(dict.fromkeys(path for file in self.files for path in file.paths))
        self.left_out: Counter[str] = Counter()

    @property
    def name(self) -> str:
        """What messages call the corpus: its last file."""
        return str(self.paths[-1])

    @property
    def paths_by_role(self) -> dict[str, UPath]:
        """Its `paths`, by their roles among a job's inputs."""
        return {f"corpus {number}": path for number, path in enumerate(self.paths, 1)}

    def batches(self, size: int, every_pair: bool = False) -> Iterator[pa.RecordBatch]:
        """The pairs in file order, as `TEXT_PAIRS` of `size` rows and then one of the rest.

        Text is as written, but stripped at both ends and without control characters other than
        tabs and line breaks. It is never blank.
        """
        for pairs in self.message_batches(size, every_pair):
            yield pairs.select(TEXT_PAIRS.names)

    def message_batches(self, size: int, every_pair: bool = False) -> Iterator[pa.RecordBatch]:
        """The same pairs with their contexts, as `MESSAGE_PAIRS`."""
        entries = (entry for _, entry in self.entries(every_pair) if not entry.omission)
        while rows := list(islice(entries, size)):
            _, sources, targets, _, contexts = zip(*rows, strict=True)
            yield pa.record_batch([sources, targets, contexts], schema=MESSAGE_PAIRS)

    def terms(self) -> Iterator[Pair]:
        """The approved pairs of a glossary, in which a table's row may have an empty target."""
        entries = self._read(self._new_omissions(is_glossary=True), unapproved_reason)
        return ((entry.source, entry.target) for _, entry in entries if not entry.omission)

    def entries(self, every_pair: bool = False) -> Iterator[FileEntry]:
        """Every entry in file order, those that give no pair included, each after its file.

        With `every_pair`, one that may not be learnt is a pair too, as a withdrawal needs. Two
        sides go by the source's file. Each reading counts `left_out` afresh.
        """
        rule = _no_reason if every_pair else self._admission().reason_against
        return self._read(self._new_omissions(is_glossary=False), rule)

    def _find_files(self, paths: Sequence[UPath]) -> Sequence[CorpusFile]:
        """The corpus files that the paths name or hold."""
        return with_catalogues_paired(find_corpus_files(paths), self.settings)

    def _admission(self) -> Admission:
        """The rule for which of its pairs are learnt."""
        return Admission(self.files, self.settings)

    def _new_omissions(self, is_glossary: bool) -> Omissions:
        """The omissions of a new reading, which are counted in `left_out`."""
        self.left_out.clear()
        return Omissions(self.settings.skip_bad, self.left_out, keeps_empty_targets=is_glossary)

    def _read(self, omissions: Omissions, rule: _Rule) -> Iterator[FileEntry]:
        """The entries of each file in turn."""
        return _read_files(self.files, self.settings, omissions, rule)


class SidesReader(CorpusReader):
    """A reader of two text files, in which each line translates the same line of the other.

    Its paths are the source's and then the target's.
    """

    def _find_files(self, paths: Sequence[UPath]) -> Sequence[CorpusFile]:
        """The two sides. One in a format that holds both is refused."""
        sides = [CorpusFile(path) for path in paths]
        for side in sides:
            check_side(side)
        return sides

    def _admission(self) -> Admission:
        """The rule for which of its pairs are learnt. Lines have no dates to look up."""
        return Admission([], self.settings)

    def _read(self, omissions: Omissions, rule: _Rule) -> Iterator[FileEntry]:
        """An entry for each line."""
        source, target = self.files
        pairs = read_sides(source, target, self.settings.encoding, omissions)
        return with_omissions(source, pairs, omissions, rule)


class CataloguesReader(CorpusReader):
    """A reader of two JSON catalogues with any names: the source's and then the target's."""

    def _find_files(self, paths: Sequence[UPath]) -> Sequence[CorpusFile]:
        """The two as one file of a corpus."""
        source, target = paths
        return [CorpusFile(target, source_catalogue=source)]


def open_corpus(
    corpus: Sequence[UPath], files: Mapping[str, UPath], settings: CorpusFileSettings
) -> CorpusReader:
    """The reader of a CORPUS, or of the `source` and `target` among `files`. A mix is refused."""
    sides = files.keys() & {"source", "target"}
    if corpus and not sides:
        return CorpusReader(corpus, settings)
    if corpus or sides != {"source", "target"}:
        raise DbicsError("give either a corpus, or --source and --target")
    paths = [files["source"], files["target"]]
    if all(is_catalogue(CorpusFile(path)) for path in paths):
        return CataloguesReader(paths, settings)
    return SidesReader(paths, settings)


def _read_files(
    files: Sequence[CorpusFile], settings: CorpusFileSettings, omissions: Omissions, rule: _Rule
) -> Iterator[FileEntry]:
    """The entries of each file in turn.

    A file in other languages has none. It is refused if the user named it, or if all the files are.
    """
    passed_over = files_to_pass_over(_declared_languages(files, settings.encoding), settings)
    found_languages: set[str] = set()
    has_languages = False
    variant = OneVariant()
    for file in files:
        if file in passed_over:
            omissions.counts[FILE_IN_OTHER_LANGUAGES] += 1
            continue
        read = CORPUS_FORMATS[format_of(file.name)].read
        try:
            pairs = _in_one_variant(file, read(file, settings, omissions), variant)
            yield from with_omissions(file, pairs, omissions, rule)
            has_languages = True
        except OtherLanguagesError as error:
            if file.is_named:
                raise
            omissions.waiting.clear()
            omissions.counts[FILE_IN_OTHER_LANGUAGES] += 1
            found_languages.update(error.found)
    if not has_languages:
        raise OtherLanguagesError("the corpus", settings, found_languages)


def _in_one_variant(
    file: CorpusFile, pairs: Iterable[FoundPair], variant: OneVariant
) -> Iterator[FoundPair]:
    """A file's pairs, up to one in another variant of the target language, which is refused."""
    for pair in pairs:
        variant.check(pair.target_code, file)
        yield pair


def with_omissions(
    file: CorpusFile, pairs: Iterable[FoundPair], omissions: Omissions, rule: _Rule
) -> Iterator[FileEntry]:
    """A file's admitted pairs with clean text, and in between the entries that give none."""
    for pair in map(FoundPair.cleaned, pairs):
        is_filled = pair.source and (pair.target or omissions.keeps_empty_targets)
        reason = rule(file, pair) if is_filled else EMPTY_SIDE
        if reason:
            omissions.count(reason, pair.place)
            continue
        if omissions.waiting:
            yield from zip(repeat(file), omissions.take_until(pair.place))
        yield file, CorpusEntry(pair.place, pair.source, pair.target, context=pair.context)
    yield from zip(repeat(file), omissions.take_until(math.inf))


def _no_reason(file: CorpusFile, pair: FoundPair) -> str:
    """The rule that admits every pair."""
    return ""


def _declared_languages(files: Sequence[CorpusFile], encoding: str) -> dict[CorpusFile, Declared]:
    """The languages that each file declares, if its format has a place for them."""
    declared = {}
    for file in files:
        if languages_of := CORPUS_FORMATS[format_of(file.name)].declared_languages:
            declared[file] = languages_of(file, encoding)
    return declared
