"""`extract`: from a corpus to a data folder, with whatever steps the corpus still needs."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

from upath import UPath

from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from ...schemas.manifest import NO_PARSER, Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import ExtractSettings, ParseSettings
from ..formats.corpora.reader import open_corpus
from ..formats.lines.blocks import each_line
from ..formats.lines.parallel import ParallelFiles
from ..parsing.parse_job import parse_file
from ..runtime.files.folders import OutputFolder
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.paths import (
    PathLike,
    as_path,
    as_paths,
    fingerprint,
    fingerprints,
    given_paths,
)
from ..runtime.runners.local import LocalRunner
from ..writing.preprocessing import describe_preprocessing, uses_unicode_segmenter
from ..writing.tokenize_job import tokenise_file
from .annotated_corpus import CorpusFiles
from .shards import write_shards
from .unit_shards import write_units
from .written_corpus import write_written_corpus

FILE_KEYWORDS = ("source_column", "target_column", "encoding")  # that only say how files are read


@takes_overwrite
def extract(
    corpus: PathLike | Iterable[PathLike] = (),
    *,
    out: PathLike,
    target: PathLike | None = None,
    trees: PathLike | None = None,
    alignment: PathLike | None = None,
    source: PathLike | None = None,
    target_tags: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> Manifest:
    """Write the data folder, which every model trains from.

    `corpus` is files that hold both sides, as written. Without `trees` the source is parsed, unless
    `parser` is "none". Without `alignment` the pairs are aligned. A stopped job resumes when it is
    called again. Other keywords are fields of `ExtractSettings` and `CorpusFileSettings`.
    """
    corpus_paths = as_paths(corpus)
    paths = given_paths(
        trees=trees, target=target, alignment=alignment, source=source, target_tags=target_tags
    )
    extract_settings, file_settings = read_extract_settings(settings, has_corpus=bool(corpus_paths))
    if corpus_paths:
        _check_corpus_request(paths, extract_settings)
    else:
        _check_request(paths, extract_settings)
    preprocessing = describe_preprocessing(extract_settings, trees_given="trees" in paths)
    written = None
    if uses_unicode_segmenter(extract_settings, trees_given="trees" in paths):
        written = open_corpus(corpus_paths, paths, file_settings)
    if written and corpus_paths:
        paths = written.paths_by_role

    stage_runner = runner or LocalRunner()  # parsing a file fits its own to the machine
    if written:
        inputs = {role: fingerprint(path) for role, path in paths.items()}
    else:
        inputs = fingerprints(paths, stage_runner)
    plan = Manifest(
        kind="data",
        settings=asdict(extract_settings) | (asdict(file_settings) if written else {}),
        inputs=inputs,
        preprocessing=asdict(preprocessing),
    )
    folder = OutputFolder(as_path(out), plan, paths.values(), runner=stage_runner)
    finished = folder.finished()
    if finished:
        return finished

    with folder.building():
        if written:
            shards, counts = write_written_corpus(
                written, preprocessing, folder, extract_settings, stage_runner
            )
        else:
            files = _prepare_text(paths, folder, extract_settings, runner)
            shards, counts = write_shards(files, folder, extract_settings, stage_runner)
        if preprocessing.has_trees and not extract_settings.no_units:
            write_units(shards, folder, extract_settings, stage_runner)
        return folder.publish(counts)


def read_extract_settings(
    keywords: dict[str, Any], has_corpus: bool
) -> tuple[ExtractSettings, CorpusFileSettings]:
    """The two classes of settings that `extract`'s keywords make. A corpus file is always raw."""
    keywords = dict(keywords)
    if "source_language" in keywords:
        keywords["language"] = keywords.pop("source_language")
    if has_corpus:
        keywords.setdefault("raw", True)
    file_keywords = {key: keywords.pop(key) for key in FILE_KEYWORDS if key in keywords}
    settings = ExtractSettings().with_overrides(keywords)
    file_settings = CorpusFileSettings(
        source_language=settings.language,
        target_language=settings.target_language,
        skip_bad=settings.skip_bad,
    )
    return settings, file_settings.with_overrides(file_keywords)


def _check_corpus_request(paths: dict[str, UPath], settings: ExtractSettings) -> None:
    """Refuse what cannot go with corpus files: other input files, and other ways to cut them."""
    if paths:
        flag = next(iter(paths)).replace("_", "-")
        raise DbicsError(
            f"a corpus file holds both sides as written, so --{flag} cannot go with it"
        )
    if not uses_unicode_segmenter(settings, trees_given=False):
        raise DbicsError("a corpus file is cut by the unicode segmenter, which folds its case")
    if not settings.language or not settings.target_language:
        raise DbicsError("give the corpus's --source-language, and its --target-language")


def _check_request(paths: dict[str, UPath], settings: ExtractSettings) -> None:
    """Refuse input files, given by role, that are too few or that contradict the settings."""
    if "target" not in paths:
        raise DbicsError("give a corpus file, or --target with --source or --trees")
    if settings.parser == NO_PARSER:
        if "trees" in paths:
            raise DbicsError("--parser none leaves trees out: give --source in place of --trees")
        if "source" not in paths:
            raise DbicsError("--parser none needs the source text: give --source")
        if settings.raw and not settings.language:
            raise DbicsError("tokenising the source needs its language, such as --language fr")
    if "trees" not in paths and "source" not in paths:
        raise DbicsError("give --trees, or --source and --language to parse it")
    if settings.raw and ("alignment" in paths or "target_tags" in paths):
        raise DbicsError("--raw changes the tokens, so given links or tags would not fit them")
    if settings.raw and not settings.target_language:
        raise DbicsError("tokenising the target needs its language, such as --target-language en")


def _prepare_text(
    paths: dict[str, UPath], folder: OutputFolder, settings: ExtractSettings, runner: Runner | None
) -> CorpusFiles:
    """Parse and tokenise what needs it, into the folder's scratch, and give the files to read."""
    trees = paths.get("trees")
    source = paths.get("source")
    target = paths["target"]

    if source and settings.parser == NO_PARSER:
        if settings.raw:
            source = _tokenise(source, "source", settings.language, folder, settings, runner)
    elif source and not trees:
        _check_line_counts(source, target, settings.shard_pairs)  # before hours of parsing
        trees = _parse(source, folder, settings, runner)
        source = None  # the trees come from it, so comparing the two would find nothing
    elif settings.raw:
        source = None  # raw text cannot be compared with the tokens of the given trees

    if settings.raw:
        target = _tokenise(target, "target", settings.target_language, folder, settings, runner)
    return CorpusFiles(
        trees=trees,
        target=target,
        alignment=paths.get("alignment"),
        source=source,
        target_tags=paths.get("target_tags"),
    )


def _check_line_counts(source: UPath, target: UPath, block_lines: int) -> None:
    """Refuse sides of different lengths. A pipe can be read only once, so it is not checked."""
    if source.is_file() and target.is_file():
        sides = {"source": (source, each_line), "target": (target, each_line)}
        ParallelFiles(sides, block_lines).check_lengths()


def _parse(
    source: UPath, folder: OutputFolder, settings: ExtractSettings, runner: Runner | None
) -> UPath:
    """Parse the source, unless a stopped job already has, and give the file of its trees."""
    trees = folder.scratch / "source.conllu"
    scratch = folder.scratch / "parsing"
    parse_settings = settings.subset(ParseSettings)
    parse = partial(parse_file, source, trees, scratch, parse_settings, runner, settings.skip_bad)
    folder.run_once("parsing", parse)
    return trees


def _tokenise(
    text: UPath,
    side: str,
    language: str,
    folder: OutputFolder,
    settings: ExtractSettings,
    runner: Runner | None,
) -> UPath:
    """Tokenise one side as Moses does, unless a stopped job already has, and give the new file."""
    tokens = folder.scratch / f"{side}.txt"
    scratch = folder.scratch / f"tokenising-{side}"
    tokenise = partial(tokenise_file, text, tokens, scratch, language, runner, settings.skip_bad)
    folder.run_once(f"tokenising the {side}", tokenise)
    return tokens
