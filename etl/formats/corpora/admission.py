"""`Admission`: the one rule for which of a corpus's pairs are learnt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ....schemas.corpus_settings import CorpusFileSettings
from ..message_context import MessagePair
from ..placeholders import OTHER_PLACEHOLDERS, has_only_tags
from ..plural_counts import message_fault
from ..standing import Standing
from .catalogue import CORPUS_FORMATS, format_of
from .files import CorpusFile
from .found_pair import FoundPair
from .languages import OtherLanguagesError
from .omissions import NO_TRANSLATION, SUPERSEDED, Omissions
from .superseding import LatestTranslations


class Admission:
    """Admits a pair that is approved, has its source's placeholders, and is not out of date.

    To know the last, it first reads those of the corpus's files that date their pairs.
    """

    def __init__(self, files: Sequence[CorpusFile], settings: CorpusFileSettings) -> None:
        self._latest = LatestTranslations(_sound_dated_pairs(files, settings))

    def reason_against(self, file: CorpusFile, pair: FoundPair) -> str:
        """Why a pair with clean text is left out, or "" if it is learnt."""
        return _own_fault(file, pair) or (SUPERSEDED if self._latest.supersede(pair) else "")


def unapproved_reason(file: CorpusFile, pair: FoundPair) -> str:
    """A pair's standing as the reason to leave it out, or "" if it is approved."""
    if pair.standing == Standing.APPROVED:
        return ""
    if pair.standing == Standing.DRAFT:
        return CORPUS_FORMATS[format_of(file.name)].draft_reason
    return pair.standing.value


def _own_fault(file: CorpusFile, pair: FoundPair) -> str:
    """The reason against a pair that shows without the others, or ""."""
    if has_only_tags(pair.target):
        return NO_TRANSLATION
    if reason := unapproved_reason(file, pair):
        return reason
    fault = message_fault(MessagePair(pair.source, pair.target, pair.context))
    return OTHER_PLACEHOLDERS if fault else ""


def _sound_dated_pairs(
    files: Sequence[CorpusFile], settings: CorpusFileSettings
) -> Iterator[FoundPair]:
    """The pairs that could supersede another, with clean text."""
    for file in files:
        corpus_format = CORPUS_FORMATS[format_of(file.name)]
        if not corpus_format.has_dates or not corpus_format.has_dates(file, settings.encoding):
            continue
        omissions = Omissions(settings.skip_bad)
        with suppress(OtherLanguagesError):  # the second reading counts or refuses such a file
            for found in corpus_format.read(file, settings, omissions):
                omissions.waiting.clear()
                pair = found.cleaned()
                if pair.source and pair.target and not _own_fault(file, pair):
                    yield pair
