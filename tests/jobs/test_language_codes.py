"""The codes by which a server's clients name its languages."""

import pytest

from dbics.jobs.serving.language_codes import client_codes, closeness, serves


@pytest.mark.parametrize(
    ("served", "listed"),
    [
        ("de", "de"),
        ("en_GB", "en_GB en-GB en"),
        ("es-419", "es-419 es"),
        ("pt-BR", "pt-BR pt"),
        ("no", "no nb"),
        ("sr-RS", "sr-RS sr"),
        ("sr@latin", "sr@latin sr-Latn"),
        ("zh", "zh zh-Hans"),
        ("zh-CN", "zh-CN zh-Hans"),
        ("zh-HK", "zh-HK zh-Hant"),
        ("qaa", "qaa"),
    ],
)
def test_a_language_is_listed_under_codes_that_find_it(served, listed):
    assert client_codes(served) == listed.split()
    assert all(serves(served, code) for code in listed.split())


@pytest.mark.parametrize(
    ("served", "asked", "expected"),
    [
        ("fr", "FR_ca", True),
        ("zh-CN", "zh", True),
        ("zh-TW", "zt", True),
        ("sr-Cyrl", "sr", True),
        ("fr", "fy", False),
        ("pt-PT", "pt-BR", False),
        ("zh", "zh-Hant", False),
        ("zh-TW", "zh", False),
        ("sr", "sr-Latn", False),
    ],
)
def test_no_script_or_region_stands_in_for_another(served, asked, expected):
    assert serves(served, asked) == expected


@pytest.mark.parametrize(
    ("served", "asked"), [("fr-CA fr-FR", "fr"), ("fr-FR fr", "fr"), ("fr fr-CA", "fr_CA")]
)
def test_the_closest_of_two_variants_is_chosen(served, asked):
    other, closest = served.split()
    assert closeness(closest, asked) > closeness(other, asked)
