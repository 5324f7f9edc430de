"""Telling a system's two languages apart, from its vocabularies."""

import pytest
from upath import UPath

from dbics.jobs.serving.language_detection import LanguageDetector, count_words
from dbics.scoring.system.system_files import SystemFiles


@pytest.fixture(scope="module")
def detector(small_system):
    return LanguageDetector(count_words(SystemFiles.open(UPath(small_system))))


@pytest.mark.parametrize("language", ["en", "fr"])
def test_unseen_sentences_are_told_apart(detector, data, language):
    lines = (data / f"en-fr/dev.{language}").read_text().splitlines()[:200]
    assert sum(detector.detect(line)[0].language == language for line in lines) >= 190


@pytest.mark.parametrize("text", ["Это другой язык.", "这是中文。", "12:30 %s", ""])
def test_text_in_no_known_language_has_no_confidence(detector, text):
    assert [detected.confidence for detected in detector.detect(text)] == [0, 0]


def test_the_expected_language_wins_only_close_cases(detector):
    for expected in ("en", "fr"):
        assert detector.detect("Options", [expected])[0].language == expected
        assert detector.detect("Le fichier est dans la liste.", [expected])[0].language == "fr"
