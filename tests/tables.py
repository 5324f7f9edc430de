"""Tables for tests, made from the text files that hold the same."""

import pyarrow as pa

from tests.plain import files

TREE_COLUMNS = ("words", "heads", "relations", "tags")


def tree_rows(conllu):
    """Each tree of a CoNLL-U file as the columns of a table."""
    rows = []
    for paragraph in "\n".join(files.lines(conllu)).strip().split("\n\n"):
        words = [line.split("\t") for line in paragraph.split("\n") if not line.startswith("#")]
        cells = [(w[1], int(w[6]), w[7], w[3] if w[4] == "_" else w[4]) for w in words]
        rows.append(dict(zip(TREE_COLUMNS, map(list, zip(*cells, strict=True)), strict=True)))
    return rows


def corpus_table(trees, target, alignment, source):
    """The table of a corpus's files, with both its trees and its source."""
    sides = zip(tree_rows(trees), *map(files.lines, (source, target, alignment)), strict=True)
    rows = [tree | {"source": f, "target": e, "links": links} for tree, f, e, links in sides]
    return pa.Table.from_pylist(rows)


def list_table(nbest, trees):
    """The table of a list in Moses's format with links. `line` is each row's place in the list."""
    trees, rows = tree_rows(trees), []
    for number, line in enumerate(files.lines(nbest)):
        sentence, text, features, total, *_, links = (each.strip() for each in line.split("|||"))
        row = {"line": number, "id": int(sentence), "hypothesis": text, "links": links}
        rows.append(row | trees[int(sentence)] | feature_values(features))
        rows[-1]["DecoderTotal0"] = float(total)
    return pa.Table.from_pylist(rows)


def feature_values(features):
    """The values of a field such as `LM0= 1 TM0= 2 3`, by their columns' names."""
    by_name = {}
    for token in features.split():
        if token.endswith("="):
            values = by_name[token[:-1]] = []
        else:
            values.append(float(token))
    return {
        f"{name}__{index}" if len(values) > 1 else name: value
        for name, values in by_name.items()
        for index, value in enumerate(values)
    }
