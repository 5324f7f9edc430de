"""XML that would fill the memory or read another file is refused, by every reader of XML."""

import resource

import pytest

from tests.fuzzing.user_files import TBX, TMX, XLIFF
from tests.writing import write

_MOST_BYTES = 2 << 30
_LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))


@pytest.mark.parametrize("fault", ["expansion", "external", "nesting"])
@pytest.mark.parametrize("use", ["a.tmx", "a.xlf", "a.tbx", "document.xlf"])
def test_it_is_refused_under_a_cap_on_memory(dbics, small_system, tmp_path, use, fault):
    other = write(tmp_path / "other", "another file's text")
    entities, inserted, cause = {
        "expansion": (_LAUGHS, "&e12;", "entit"),
        "external": (f'<!ENTITY e SYSTEM "{other.as_uri()}">', "&e;", "entit"),
        "nesting": ("", "<g>" * 100_000 + "</g>" * 100_000, "too deep"),
    }[fault]
    text = {"tmx": TMX.partition("\n")[2], "xlf": XLIFF, "tbx": TBX}[use[-3:]]
    text = text.replace('"en"', '"fr"').replace("en-GB", "fr").replace('"zh"', '"en"')
    doctype = f"<!DOCTYPE x [{entities}]>" if entities else ""
    path = write(tmp_path / use, doctype + text.replace("律师", inserted))
    command = {
        "a.tbx": ["translate", "--source", other, "--glossary", path],
        "document.xlf": ["translate", "--source", path],
    }.get(use, ["score", path])
    options = ["--system", small_system, "--out", tmp_path / "out"]
    message = dbics(*command, *options, fails=True, preexec_fn=cap_memory).stderr
    assert f"{use}:" in message and cause in message
    assert not (tmp_path / "out").exists()
