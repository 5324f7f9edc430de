"""Arabic-English from raw text, with a small Stanza parser trained here on the PUD treebank."""

from benchmarks.measuring import dbics, row, work_folder
from tests import settings
from tests.plain import files
from tests.tiny_stanza import read_treebank, train_pipeline
from tests.writing import write

HELD_BACK, STEPS = 100, 600
PARSER = (
    "--hidden_dim 96 --deep_biaff_hidden_dim 64 --word_emb_dim 48 --tag_emb_dim 32 --lr 0.006 "
    "--char_emb_dim 24 --char_hidden_dim 48 --transformed_dim 48 --dropout 0.25"
)
PARTS = {
    "train": ["ntrex", "tatoeba", "tico19", "un-dev"],
    "dev": ["flores-dev"],
    "test": ["flores-devtest"],
}
RECIPE = """
title = "Arabic-English from raw text"
metrics = ["BLEU"]
tuning.runs = 1
sets.dev = { source = "dev.ar", reference = "dev.en" }
sets.test = { source = "test.ar", reference = "test.en" }

[corpus]
source = "train.ar"
target = "train.en"
raw = true
target_language = "en"
language = "ar"
parser_model = "parser"

[models.dbicsnnlm]
literal = true
noise = 10

[systems]
"baseline" = { search = ["lm"] }
"Lex•Lex" = { search = ["lm", "bilm"] }
"Pos→Pos→Pos•Pos" = { search = ["lm", "dbilm"] }
"DBiCSNNLM" = { search = ["lm", "dbicsnnlm"] }
"best" = { search = ["lm"], rescore = ["best"] }
"""


def train_parser(folder):
    """Prints the share of right heads in the held-back trees, given their words."""
    trees = read_treebank(settings.data() / "ud/ar_pud-ud-test.conllu.gz")
    train_pipeline(trees[:-HELD_BACK], "ar", folder, STEPS, PARSER)
    gold = files.trees(write(folder / "gold", "\n\n".join(trees[-HELD_BACK:]) + "\n\n"))
    text = write(folder / "words", "".join(" ".join(words) + "\n" for words, _ in gold))
    dbics("parse", source=text, language="ar", parser_model=folder, out=folder / "parsed")
    found, wanted = (
        [head for _, heads in files.trees(folder / name) for head in heads]
        for name in ("parsed", "gold")
    )
    right = sum(a == b for a, b in zip(found, wanted, strict=True))
    row("Right heads", f"{right / len(wanted):.1%}")


if __name__ == "__main__":
    folder = work_folder(__doc__) / "arabic"
    (folder / "parser").mkdir(parents=True, exist_ok=True)
    if not (folder / "parser/parsed").exists():
        train_parser(folder / "parser")
    for part, names in PARTS.items():
        for side in ("ar", "en"):
            paths = (settings.data() / f"ar-en/{name}.{side}.gz" for name in names)
            lines = (f"{line}\n" for path in paths for line in files.lines(path))
            write(folder / f"{part}.{side}", "".join(lines))
    recipe = write(folder / "recipe.toml", RECIPE)
    row("The experiment", dbics("experiment", recipe, out=folder / "run"))
    print((folder / "run/tables.md").read_text())
