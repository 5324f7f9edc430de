"""Well-formed corpus files, read with no checks."""

import re

from xopen import xopen

from dbics.etl.formats.escapes import unescape


def lines(path):
    with xopen(path, encoding="utf-8", newline="\n") as file:
        for line in file:
            yield line.removesuffix("\n")


def words(line):
    return [unescape(word.lower()) for word in line.split(" ") if word]


def links(line):
    return [tuple(map(int, link.split("-"))) for link in line.split()]


def trees(path):
    """Each tree's words and heads."""
    forms, heads = [], []
    for line in lines(path):
        if not line:
            yield forms, heads
            forms, heads = [], []
        elif not line.startswith("#"):
            columns = line.split("\t")
            forms.append(unescape(columns[1].lower()))
            heads.append(int(columns[6]))


def tree_labels(path):
    """Each tree's tags and relations."""
    for block in "\n".join(lines(path)).strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if not line.startswith("#")]
        yield [row[4] for row in rows], [row[7] for row in rows]


def entries(path):
    """A Moses list's id, text, features by name, total and further fields."""
    for line in lines(path):
        number, text, values, total, *rest = (field.strip() for field in line.split("|||"))
        parts = re.split(r"(\S+)=", values)
        features = {
            k: [*map(float, v.split())] for k, v in zip(parts[1::2], parts[2::2], strict=True)
        }
        yield int(number), text, features, float(total), *rest
