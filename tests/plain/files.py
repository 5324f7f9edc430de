"""Well-formed corpus files, read with no checks."""

from xopen import xopen

from dbics.etl.text.spelling import unescape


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
