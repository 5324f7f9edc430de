"""`CorpusReader`: the pairs of a corpus in any format, as batches of text."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat

import pyarrow as pa
from upath import UPath

from ....schemas.arrow import TEXT_PAIRS
from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from .catalogue import CORPUS_FORMATS, format_of
from .characters import without_controls
from .direction import Declared, files_to_pass_over
from .files import CorpusFile
from .finding import find_corpus_files
from .languages import OtherLanguagesError
from .omissions import EMPTY_SIDE, FILE_IN_OTHER_LANGUAGES, CorpusEntry, Omissions, Pair
from .sides import check_side, read_sides

FileEntry = tuple[CorpusFile, CorpusEntry]


class CorpusReader:
    """Streams the pairs of corpus files, and of the folders and zip archives that hold some.

    `paths` lists the files that it reads. `left_out` counts by reason the entries that gave no
    pair, and is complete once the batches have been read. Duplicates are kept.
    """

    def __init__(self, paths: Sequence[UPath], settings: CorpusFileSettings) -> None:
        self.files = self._find_files(paths)
        self.paths: list[UPath] = list(dict.fromkeys(file.path for file in self.files))
        self.left_out: Counter[str] = Counter()
        self.settings = settings

    @property
    def paths_by_role(self) -> dict[str, UPath]:
        """Its `paths`, by their roles among a job's inputs."""
        return {f"corpus {number}": path for number, path in enumerate(self.paths, 1)}

    def batches(self, size: int) -> Iterator[pa.RecordBatch]:
        """The pairs in file order, as `TEXT_PAIRS` of `size` rows and then one of the rest.

        Text is as written, but stripped at both ends and without control characters other than
        tabs and line breaks. It is never blank.
        """
        pairs = self._clean_pairs()
        while rows := list(islice(pairs, size)):
            sources, targets = zip(*rows, strict=True)
            yield pa.record_batch([sources, targets], schema=TEXT_PAIRS)

    def terms(self) -> Iterator[Pair]:
        """The pairs of a glossary, in which a table's row may have an empty target."""
        return self._clean_pairs(keeps_empty_targets=True)

    def entries(self, keeps_empty_targets: bool = False) -> Iterator[FileEntry]:
        """Every entry in file order, those that give no pair included, each after its file.

        Two sides go by the source's file. Each reading counts `left_out` afresh.
        """
        self.left_out.clear()
        omissions = Omissions(self.settings.skip_bad, self.left_out, keeps_empty_targets)
        return self._read(omissions)

    def _find_files(self, paths: Sequence[UPath]) -> Sequence[CorpusFile]:
        """The corpus files that the paths name or hold."""
        return find_corpus_files(paths)

    def _read(self, omissions: Omissions) -> Iterator[FileEntry]:
        """The entries of each file in turn."""
        return _read_files(self.files, self.settings, omissions)

    def _clean_pairs(self, keeps_empty_targets: bool = False) -> Iterator[Pair]:
        """The pairs that have text on both sides."""
        for _, entry in self.entries(keeps_empty_targets):
            if not entry.omission:
                yield entry.source, entry.target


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

    def _read(self, omissions: Omissions) -> Iterator[FileEntry]:
        """An entry for each line."""
        source, target = self.files
        pairs = read_sides(source, target, self.settings.encoding, omissions)
        return _with_omissions(source, pairs, omissions)


def open_corpus(
    corpus: Sequence[UPath], files: Mapping[str, UPath], settings: CorpusFileSettings
) -> CorpusReader:
    """The reader of a CORPUS, or of the `source` and `target` among `files`. A mix is refused."""
    sides = files.keys() & {"source", "target"}
    if corpus and not sides:
        return CorpusReader(corpus, settings)
    if corpus or sides != {"source", "target"}:
        raise DbicsError("give either a corpus, or --source and --target")
    return SidesReader([files["source"], files["target"]], settings)


def _read_files(
    files: Sequence[CorpusFile], settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FileEntry]:
    """The entries of each file in turn.

    A file in other languages has none. It is refused if the user named it, or if all the files are.
    """
    passed_over = files_to_pass_over(_declared_languages(files, settings.encoding), settings)
    found_languages: set[str] = set()
    has_languages = False
    for file in files:
        if file in passed_over:
            omissions.counts[FILE_IN_OTHER_LANGUAGES] += 1
            continue
        read = CORPUS_FORMATS[format_of(file.name)].read
        try:
            yield from _with_omissions(file, read(file, settings, omissions), omissions)
            has_languages = True
        except OtherLanguagesError as error:
            if file.is_named:
                raise
            omissions.waiting.clear()
            omissions.counts[FILE_IN_OTHER_LANGUAGES] += 1
            found_languages.update(error.found)
    if not has_languages:
        raise OtherLanguagesError("the corpus", settings, found_languages)


def _with_omissions(
    file: CorpusFile, pairs: Iterable[CorpusEntry], omissions: Omissions
) -> Iterator[FileEntry]:
    """A file's pairs with their text cleaned, and in between the entries that give none."""
    for place, source, target, _ in pairs:
        source = without_controls(source).strip()
        target = without_controls(target).strip()
        if source and (target or omissions.keeps_empty_targets):
            if omissions.waiting:
                yield from zip(repeat(file), omissions.take_until(place))
            yield file, CorpusEntry(place, source, target)
        else:
            omissions.count(EMPTY_SIDE, place)
    yield from zip(repeat(file), omissions.take_until(math.inf))


def _declared_languages(files: Sequence[CorpusFile], encoding: str) -> dict[CorpusFile, Declared]:
    """The languages that each file declares, if its format has a place for them."""
    declared = {}
    for file in files:
        if languages_of := CORPUS_FORMATS[format_of(file.name)].declared_languages:
            declared[file] = languages_of(file, encoding)
    return declared
