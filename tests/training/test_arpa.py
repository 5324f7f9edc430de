import gzip
import math

import pytest

from dbics.schemas import DbicsError
from dbics.schemas.manifest import Preprocessing
from dbics.scoring import perplexity
from dbics.training import export_arpa, import_arpa, train
from tests.plain import files
from tests.writing import write

# As SRILM writes one: no <unk>, -99 for <s>, and back-offs only where they matter.
ARPA = r"""
\data\
ngram 1=4
ngram 2=2

\1-grams:
-0.5	</s>
-99	<s>	-0.25
-1	a	-0.125
-2	it's

\2-grams:
-0.75	<s> a
-0.0625	a it's

\end\
"""


def log10_p(tmp_path, arpa, line):
    import_arpa(arpa=write(tmp_path / "arpa", arpa), out=tmp_path / "lm")
    found = perplexity(model=tmp_path / "lm", text=write(tmp_path / "text", line))
    return -math.log10(found["perplexity"]) * found["tokens"]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("A it&apos;s", -0.75 - 0.0625 - 0.5),
        ("it's a", -0.25 - 2 - 1 - 0.125 - 0.5),
        ("new", -0.25 - 100 - 0.5),
    ],
)
def test_another_toolkits_model_backs_off(tmp_path, line, wanted):
    assert log10_p(tmp_path, ARPA, line) == pytest.approx(wanted)


def test_an_imported_model_records_given_tokens_and_no_parser(tmp_path):
    made = import_arpa(arpa=write(tmp_path / "arpa", ARPA), out=tmp_path / "lm")
    assert Preprocessing.of(made) == Preprocessing(target_segmenter="given", parser="none")


def test_an_imported_model_is_exported_as_it_came(tmp_path):
    word = "x" * 3_000_000  # longer than a piece of the output
    arpa = ARPA.replace("it's", word).replace("-0.125", "12.5")
    import_arpa(arpa=write(tmp_path / "arpa", arpa), out=tmp_path / "lm")
    export_arpa(model=tmp_path / "lm", out=tmp_path / "out")
    rows = (line.split("\t") for line in files.lines(tmp_path / "out") if "\t" in line)
    found = {gram: [round(float(x), 4) for x in (p, *rest)] for p, gram, *rest in rows}
    unigrams = {"<unk>": [-100, 0], "</s>": [-0.5, 0], "<s>": [-99, -0.25], "a": [-1, 12.5]}
    assert found == unigrams | {word: [-2, 0], "<s> a": [-0.75], f"a {word}": [-0.0625]}


@pytest.mark.parametrize(
    "saved", [gzip.compress(ARPA.encode()), ARPA.replace("\n", "\r\n"), ARPA.replace("\t", " ")]
)
def test_the_way_it_is_saved_changes_nothing(tmp_path, saved):
    assert log10_p(tmp_path, saved, "a") == pytest.approx(-0.75 - 0.125 - 0.5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\", "", "cut short"),
        ("ngram 2=2", "ngram 2=3", "cut short or damaged"),
        ("\\data\\", "", "not an ARPA file"),
        ("-1\ta", "x\ta", "arpa:9: malformed ARPA"),
        ("a it's", "a b", "arpa:14: malformed ARPA: a word or the context"),
        ("a it's", "<s> a", "arpa:14: malformed ARPA: this n-gram is listed twice"),
        ("\\2-grams", "\\3-grams", "arpa:12: malformed ARPA"),
        ("it's", "It", "give --keep-case"),
    ],
)
def test_a_fault_is_named_and_leaves_nothing(tmp_path, old, new, message):
    with pytest.raises(DbicsError, match=message):
        log10_p(tmp_path, ARPA.replace(old, new), "a")
    assert [path.name for path in tmp_path.iterdir()] == ["arpa"]


def test_one_of_several_tables_is_exported_by_name(toy_data, tmp_path):
    train(data=toy_data, model="dbilm", labelling="Lex*Lex + Pos*Lex", out=tmp_path / "model")
    with pytest.raises(DbicsError, match="choose from DBiLMLexLex, DBiLMPosLex"):
        export_arpa(model=tmp_path / "model", out=tmp_path / "arpa")
    export_arpa(model=tmp_path / "model", out=tmp_path / "arpa", table="DBiLMPosLex")
    assert "\tNOUN||teacher\t" in (tmp_path / "arpa").read_text()
