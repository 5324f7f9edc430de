"""The rule for outputs, over every command: dbics deletes or replaces only what it can prove that
it wrote, or the one file that it was told to write, and checks finished work before it trusts it.
"""

import shlex
import stat
from contextlib import suppress

import pytest
from typer.main import get_command

from dbics.etl import export_phrases, extract, phrases
from dbics.jobs.commands.cli import app
from dbics.schemas import DbicsError
from dbics.training import export_arpa, train
from tests.writing import contents, generated, write

# Each command that writes, with OUT for its output. The first file that it names is an input.
WRITE_A_FILE = [
    "translate --source {zh} --system {system} --out OUT",
    "parse --source {zh} --language zh --parser spacy --parser-model {spacy} --out OUT",
    "tokenize --source {en} --language en --out OUT",
    "align --source {zh} --target {en} --out OUT",
    "export-arpa --model {lm} --out OUT",
    "export-phrases --tables {tables} --out OUT",
    "export-phrases --tables {tables} --out /dev/null --reordering OUT",
    "decode --source {zh} --tables {tables} --out OUT",
    "rescore --nbest {nbest} --source {zh} --model {lm} --out OUT",
    "tune --nbest {nbest} --reference {en} --restarts 1 --out OUT",
    "tune --source {zh} --tables {tables} --reference {en} --rounds 1 --restarts 1 --out OUT",
    "rerank --nbest {nbest} --weights {weights} --out OUT",
    "rerank --candidates {candidates} --system {system} --out OUT",
    "rerank --candidates {candidates} --system {system} --combine --out OUT",
    "rescore --candidates {candidates} --system {system} --out OUT",
    "score {pairs} --system {system} --out OUT",
    "filter {pairs} --source-language en --target-language fr --out OUT",
    "explain --source {zh} --model {lm} --candidate 'the car' --out OUT",
]
WRITE_A_FOLDER = [
    "extract --trees {conllu} --target {en} --alignment {align} --out OUT",
    "align --source {zh} --target {en} --out /dev/null --save-model OUT",
    "train --data {data} --model lm --out OUT",
    "train --data {data} --model nnlm --epochs 1 --embedding-width 4 --hidden-width 4 --out OUT",
    "import-arpa --arpa {arpa} --out OUT",
    "phrases --data {data} --out OUT",
    "import-phrases --phrase-table {phrase_table} --out OUT",
]
# These take too long to run to their end here. Their own tests stop, damage and repeat them.
CHAIN_OTHERS = [
    "build {memory} --source-language en --target-language fr --parser none --out OUT",
    "demo --out OUT",
]
# `experiment` and `learn` write into a folder in which a user may keep files.
SHARE_A_FOLDER = {"experiment", "learn"}
ONLY_PRINT = {"units", "perplexity", "evaluate", "script", "serve"}

USERS_FILES = ["notes", "thesis.partial", ".scratch/notes.txt", ".scratch/plan", "a.DS_Store"]


def name_of(command):
    return command.split()[0]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, memory_file):
    """Small inputs for the commands, by their names there."""
    folder = tmp_path_factory.mktemp("inputs")
    files = generated(folder, 12, seed=0)
    files |= {name: folder / name for name in ("data", "lm", "arpa", "tables", "phrase_table")}
    extract(trees=files["conllu"], target=files["en"], alignment=files["align"], out=files["data"])
    train(data=files["data"], model="lm", out=files["lm"])
    export_arpa(model=files["lm"], out=files["arpa"])
    phrases(data=files["data"], out=files["tables"])
    export_phrases(tables=files["tables"], out=files["phrase_table"])
    files["pairs"] = write(folder / "pairs.tsv", "Open the file.\tOuvrez le fichier.\n")
    line = '{"source": "Open the file.", "candidates": ["Ouvrez le fichier."]}'
    files["candidates"] = write(folder / "candidates.jsonl", line)
    return files | {"weights": write(folder / "weights", "TM0= 1\n"), "memory": memory_file}


@pytest.fixture
def run(request, inputs):
    """Runs a command in this process, with the given output."""

    def run(command, out):
        files = dict(inputs)
        if "{system}" in command:
            files["system"] = request.getfixturevalue("small_system")
        if "{spacy}" in command:
            files["spacy"] = request.getfixturevalue("spacy")["parser_model"]
        app(shlex.split(command.replace("OUT", str(out)).format(**files)), standalone_mode=False)

    return run


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, "mine")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_every_command_is_held_to_the_rule():
    listed = set(map(name_of, WRITE_A_FILE + WRITE_A_FOLDER + CHAIN_OTHERS))
    assert listed | SHARE_A_FOLDER | ONLY_PRINT == set(get_command(app).commands)


@pytest.mark.parametrize("command", WRITE_A_FILE, ids=name_of)
def test_a_file_is_replaced_privately_and_a_log_is_appended_to(run, command, tmp_path):
    names = [".out.lock", ".out.mine.partial", ".other.0123abcd.partial"]
    neighbours = {plant(tmp_path / name) for name in names}
    plant(tmp_path / ".out.0123abcd.partial")  # what a killed job leaves
    out = plant(tmp_path / "out")
    out.chmod(0o600)
    run(command, out)
    assert set(tmp_path.iterdir()) == {out, *neighbours} and mode(out) == 0o600
    assert {path.read_text() for path in neighbours} == {"mine"} and out.read_text() != "mine"

    log = plant(tmp_path / "log")
    with log.open("ab") as file:
        (tmp_path / "stdout").symlink_to(f"/dev/fd/{file.fileno()}")  # as /dev/stdout is
        run(command, tmp_path / "stdout")
    assert log.read_bytes() == b"mine" + out.read_bytes()


@pytest.mark.parametrize("command", WRITE_A_FILE + WRITE_A_FOLDER + CHAIN_OTHERS[:1], ids=name_of)
def test_an_input_is_never_an_output(run, command, inputs):
    first_input = inputs[command.partition("{")[2].partition("}")[0]]
    earlier = contents(first_input.parent)
    with pytest.raises(DbicsError, match="is or contains the input"):
        run(command, first_input)
    assert contents(first_input.parent) == earlier


@pytest.mark.parametrize("command", WRITE_A_FOLDER + CHAIN_OTHERS, ids=name_of)
def test_a_users_folder_is_refused(run, command, tmp_path):
    for number, name in enumerate([*USERS_FILES, "manifest.json"]):
        plant(tmp_path / str(number) / "out" / name)
        with pytest.raises(DbicsError):
            run(command, tmp_path / str(number) / "out")
        assert contents(tmp_path / str(number)) == {f"out/{name}": b"mine"}


@pytest.mark.parametrize("command", WRITE_A_FILE + WRITE_A_FOLDER + CHAIN_OTHERS[:1], ids=name_of)
def test_a_users_folder_in_the_place_of_the_work_is_left_alone(run, command, tmp_path):
    names = ["thesis.partial", ".scratch/notes.txt", ".scratch/plan"]
    for name in names:
        plant(tmp_path / "out.partial" / name)
    with suppress(DbicsError):  # a command that keeps no work there has no need to refuse
        run(command, tmp_path / "out")
    assert contents(tmp_path / "out.partial") == dict.fromkeys(names, b"mine")


@pytest.mark.parametrize("command", WRITE_A_FOLDER, ids=name_of)
def test_its_own_folder_is_checked_and_replaced_privately(run, command, tmp_path):
    out = tmp_path / "out"
    run(command, out)
    whole = contents(out)
    largest = out / max(whole.keys() - {"manifest.json"}, key=lambda name: len(whole[name]))
    write(largest, largest.read_bytes()[::-1])
    largest.chmod(0o600)
    out.chmod(0o700)
    run(command, out)
    assert contents(out) == whole and (mode(out), mode(largest)) == (0o700, 0o600)
    assert list(tmp_path.iterdir()) == [out]

    for name in USERS_FILES:
        mine = plant(out / name)
        with pytest.raises(DbicsError, match="which dbics did not write"):
            run(command, out)
        mine.unlink()


@pytest.mark.parametrize("name", ["report.html", "tables", "models/lm", "systems/a/test.1.txt"])
def test_an_experiment_replaces_no_file_of_a_user(run, inputs, tmp_path, name):
    sets = "{{source = '{zh}', reference = '{en}'}}"
    recipe = "corpus = {{parser = 'none', source = '{zh}', target = '{en}'}}\n"
    recipe += f"sets = {{{{dev = {sets}, test = {sets}}}}}\nsystems.a.search = ['lm']\n"
    write(tmp_path / "recipe.toml", recipe.format(**inputs))
    plant(tmp_path / "out/stages/notes")
    plant(tmp_path / "out" / name)
    with pytest.raises(DbicsError, match=f"{name} is not an experiment's"):
        run(f"experiment {tmp_path}/recipe.toml --out OUT", tmp_path / "out")
    assert contents(tmp_path / "out") == {"stages/notes": b"mine", name: b"mine"}


def test_learn_writes_into_no_folder_but_a_system(run, tmp_path):
    plant(tmp_path / "learnt.jsonl")
    with pytest.raises(DbicsError, match="not a finished dbics system"):
        run("learn {memory} --system OUT", tmp_path)
    assert contents(tmp_path) == {"learnt.jsonl": b"mine"}
