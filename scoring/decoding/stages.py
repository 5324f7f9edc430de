"""The decoder as stages for the runners.

Each stage takes a batch as `SourceInput.read` gives it: the columns of `Trees.to_arrow`, and an
`id` column that numbers the sentences consecutively.
"""

from collections.abc import Iterator, Sequence

import pyarrow as pa
from upath import UPath

from ...etl.runtime.columns import concatenated_bytes, join_columns
from ...etl.runtime.runners.local import LocalRunner
from ...etl.runtime.runners.progress import with_progress
from ...etl.runtime.runners.text_blocks import text_batch
from ...etl.writing.preprocessor import Finish, Preprocessor
from ...schemas.protocols import Runner, Stage
from ...schemas.sentences import Text, Trees
from .moses_list import format_moses_list
from .rescored_search import RescoredSearch
from .source_input import LINE_COLUMN
from .translations import joined_tokens


def decode_to_text(search: RescoredSearch, batch: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from sentences to a block of lines.

    A line is a bare translation if the decoder is to give one for each sentence. If it is to give
    several, the lines are those of an n-best list.
    """
    list_size = search.decoder.settings.nbest_size
    translations = search.decode(Trees.from_arrow(batch)).firsts(list_size)
    if list_size > 1:
        lines = format_moses_list(translations, first_id=batch["id"][0].as_py())
    else:
        lines = joined_tokens(translations.target())
    return text_batch(concatenated_bytes(join_columns(lines, "\n")))


def decode_and_finish(
    search: RescoredSearch, preprocessor: Preprocessor, finish: Finish, batch: pa.RecordBatch
) -> pa.RecordBatch:
    """The stage from sentences to a block of translations, finished as a translator's are.

    The trees of raw lines must be those of `Preprocessor.parse_lines`.
    """
    trees = Trees.from_arrow(batch)
    if preprocessor.tokeniser.settings.raw:
        sentences = preprocessor.cut_sources(batch[LINE_COLUMN].to_pylist())
    else:
        sentences = [preprocessor.source_of_tokens(tokens) for tokens in trees.words.to_lists()]
    words = Text.from_lists([sentence.words for sentence in sentences])
    results = search.translate(trees._replace(words=words))

    lines = []
    for sentence, result in zip(sentences, results, strict=True):
        lines.append(preprocessor.finish(sentence, result.translations[0], finish).text + "\n")
    return text_batch("".join(lines).encode())


def run_on_batches(
    stage: Stage, batches: Sequence[pa.RecordBatch], spool: UPath, runner: Runner | None
) -> Iterator[pa.RecordBatch]:
    """A stage's result for each batch of sentences, in order, with progress in the log.

    A runner on a cluster passes them through the `spool` folder, which no other call may share.
    """
    results = (runner or LocalRunner()).stream(stage, batches, spool)
    return with_progress(results, [len(batch) for batch in batches], "sentences")
