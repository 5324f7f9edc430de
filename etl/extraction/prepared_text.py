"""The steps that parse and tokenise a corpus, where it needs that, for `extract`."""

from functools import partial

from upath import UPath

from ...schemas.manifest import NO_PARSER
from ...schemas.protocols import Runner
from ...schemas.settings import ExtractSettings, ParseSettings
from ..formats.lines.blocks import each_line
from ..formats.lines.pieces import cut_files
from ..formats.tables.tokenised_corpus import TokenisedTable
from ..parsing.parse_job import parse_to_shards
from ..runtime.files.outputs import remove
from ..runtime.runners.text_blocks import join_text
from ..writing.tokenize_job import tokenise_file
from .annotated_corpus import CorpusFiles, TokenisedCorpus
from .data_output import DataOutput
from .reusable_stages import PARSING_STAGE
from .table_files import write_table_files


def prepare_text(
    paths: dict[str, UPath], folder: DataOutput, settings: ExtractSettings, runner: Runner | None
) -> CorpusFiles:
    """Parse and tokenise what needs it, into the folder's scratch, and give the files to read."""
    trees = paths.get("trees")
    source = paths.get("source")
    target = paths["target"]

    if source and settings.parser == NO_PARSER:
        if settings.raw:
            source = _tokenise(source, "source", settings.language, folder, settings, runner)
    elif source and not trees:
        _check_line_counts(source, target, folder, settings)  # before hours of parsing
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


def prepare_table(
    table: TokenisedTable, folder: DataOutput, settings: ExtractSettings, runner: Runner | None
) -> TokenisedCorpus:
    """The table itself, or if it must be parsed or tokenised, the files that come of that."""
    needs_parsing = "trees" not in table.roles and settings.parser != NO_PARSER
    if not needs_parsing and not settings.raw:
        return table
    paths = {role: folder.scratch / "table" / role for role in table.roles}
    folder.run_once(
        "reading the table", partial(write_table_files, table, paths, settings, folder.runner)
    )
    return prepare_text(paths, folder, settings, runner)


def _check_line_counts(
    source: UPath, target: UPath, folder: DataOutput, settings: ExtractSettings
) -> None:
    """Refuse sides of different lengths. A pipe can be read only once, so it is not checked."""
    if source.is_file() and target.is_file():
        sides = {"source": (source, each_line), "target": (target, each_line)}
        cut_files(sides, settings.shard_pairs, folder.runner, folder.scratch / "spool")
        remove(folder.scratch / "spool")


def _parse(
    source: UPath, folder: DataOutput, settings: ExtractSettings, runner: Runner | None
) -> UPath:
    """Parse the source, unless an earlier job already has, and give the file of its trees."""
    trees = folder.scratch / "source.conllu"

    def write_trees() -> None:
        """Join the parser's shards, which stay in the data folder, into one file."""
        if folder.can_take_over(PARSING_STAGE):
            shards = folder.take_over(PARSING_STAGE)
        else:
            parse_settings = settings.subset(ParseSettings)
            shards = parse_to_shards(
                source, folder.parsed, folder.scratch, parse_settings, runner, settings.skip_bad
            )
        join_text(shards, trees)

    folder.run_once("parsing", write_trees)
    return trees


def _tokenise(
    text: UPath,
    side: str,
    language: str,
    folder: DataOutput,
    settings: ExtractSettings,
    runner: Runner | None,
) -> UPath:
    """Tokenise one side as Moses does, unless a stopped job already has, and give the new file."""
    tokens = folder.scratch / f"{side}.txt"
    scratch = folder.scratch / f"tokenising-{side}"
    tokenise = partial(tokenise_file, text, tokens, scratch, language, runner, settings.skip_bad)
    folder.run_once(f"tokenising the {side}", tokenise)
    return tokens
