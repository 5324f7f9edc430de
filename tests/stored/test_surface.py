"""A program that was written against a release still runs."""

import inspect

from tests.stored.surface import REQUIRED, commands, current, keywords, public, recorded


def names(words):
    return {word.rstrip(REQUIRED).removeprefix("--").replace("-", "_") for word in words}


def test_no_name_has_gone_and_no_new_one_is_required():
    now = current()
    for entry, released in recorded().items():
        assert names(released) <= names(now[entry]), entry
        assert {word for word in now[entry] if word.endswith(REQUIRED)} <= set(released), entry
    assert list(now) == list(recorded())


def test_a_function_has_its_commands_flags_as_keywords():
    flags = commands()
    for name, function in public():
        if inspect.isfunction(function):
            command = name.rpartition(".")[2].replace("_", "-")
            command = command.replace("filter-corpus", "filter")  # Python has a filter already
            assert names(keywords(function)) <= names(flags[command]), name
