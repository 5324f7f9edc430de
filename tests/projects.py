"""A project's files, translated by a stand-in that writes capitals and notes what it is asked."""

import re

from upath import UPath

from dbics.etl.formats.review_files import read_review_lines, review_file_of
from dbics.scoring.documents.catalogue import format_from_name
from dbics.scoring.documents.document import Languages
from dbics.scoring.documents.message_results import translate_messages
from dbics.scoring.documents.segments import SegmentTranslation
from dbics.scoring.jobs.translate_documents import DocumentTask, translate_documents
from dbics.scoring.system.memory import TranslationMemory
from dbics.scoring.system.results import SEARCH, TranslatedSentence, TranslatedText
from tests.writing import write

_KEPT = re.compile(r"(</?\w+/?>|\{[^{}]*\})")


def capitals(segment):
    parts = _KEPT.split(segment)
    parts[::2] = map(str.upper, parts[::2])
    return "".join(parts)


def of_segments(translate_texts, language="fr"):
    """A translator of segments that has no memory, from one of lists of plain texts.

    That may give a `TranslatedSentence` in place of a string.
    """

    memory = TranslationMemory([])

    def as_result(source, answer):
        if isinstance(answer, str):
            answer = TranslatedSentence(source=source, text=answer, origin=SEARCH, confidence=1)
        return TranslatedText(answer.text, [], [], [answer])

    def translate_plain(texts):
        return list(map(as_result, texts, translate_texts(texts)))

    def translate(segments):
        return [
            SegmentTranslation(each.text, "; ".join(each.warnings), each.is_passed_through)
            for each in translate_messages(segments, language, translate_plain, memory)
        ]

    return translate


class Project:
    def __init__(self, folder, suffix, language="fr"):
        self.source = UPath(folder / f"en{suffix}")
        self.out = UPath(folder / f"{language}{suffix}")
        self.languages = Languages("en", language)
        self.asked = []

    def translate(self, source=None, translator=capitals):
        """The output's text after a run, with any new source. `asked` has that run's segments."""

        def translate_segments(segments):
            self.asked += segments
            return list(map(translator, segments))

        if source is not None:
            write(self.source, source)
        self.asked = []
        task = DocumentTask(self.source, self.out, format_from_name(self.source))
        translate_documents(
            [task], self.languages, of_segments(translate_segments, self.languages.target)
        )
        return self.out.read_bytes().decode()

    def edit(self, old, new):
        text = self.out.read_bytes().decode()
        assert old in text
        write(self.out, text.replace(old, new))

    def statuses(self):
        return {line.target: line.status for line in read_review_lines(self.out)}

    def check_is_settled(self):
        files = [self.out, review_file_of(self.out)]
        before = [file.read_bytes() for file in files]
        self.translate()
        assert [file.read_bytes() for file in files] == before
        assert self.asked == []

    def start_afresh(self):
        self.out.unlink(missing_ok=True)
