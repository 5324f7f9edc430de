"""Small input files for tests."""

import re

from dbics.jobs.demonstration.corpus import GeneratedPair, generate


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def conllu(words, heads=None):
    """One tree. By default each word hangs from the one before."""
    words = words.split(" ") if isinstance(words, str) else words
    rows = zip(words, heads or range(len(words)), strict=True)
    lines = [f"{n}\t{w}\t_\tX\t_\t_\t{h}\tdep\t_\t_\n" for n, (w, h) in enumerate(rows, 1)]
    return "".join(lines or ["# empty\n"]) + "\n"


def corpus(folder, trees, target, alignment, source=None):
    """The keywords of `extract` and `units` for these contents."""
    contents = {"trees": trees, "target": target, "alignment": alignment, "source": source}
    return {role: write(folder / role, text) for role, text in contents.items() if text is not None}


def linked_corpus(folder, pairs):
    """The same for lists of source words, target words and links."""
    records = (
        (conllu(f), " ".join(e) + "\n", " ".join(f"{i}-{j}" for i, j in links) + "\n")
        for f, e, links in pairs
    )
    return corpus(folder, *map("".join, zip(*records, strict=True)))


def generated(folder, pairs, seed):
    """Files of the demo's corpus, by suffix."""
    columns = zip(GeneratedPair._fields, zip(*generate(pairs, seed), strict=True), strict=True)
    return {suffix: write(folder / f"{seed}.{suffix}", "".join(rows)) for suffix, rows in columns}


def written_pairs(count, seed=0):
    """Pairs of the demo's grammar, as they would be written."""
    pairs = []
    for pair in generate(count, seed):
        target = re.sub(" (?=['.])", "", pair.en.strip()).capitalize()
        pairs.append(("".join(pair.zh.split()), target))
    return pairs


def flags(**values):
    """Keywords as a command line. A list's flag repeats."""
    options = [
        (f"--{name.replace('_', '-')}", each)
        for name, value in values.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return [str(word) for option in options for word in option if word is not True]


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
