"""The rule for outputs, over every command and kind of output: unless the user says so, dbics
replaces or deletes nothing that it did not make, that was changed since, or that took long to make.
"""

import inspect
import os
import runpy
import shlex
import shutil
import stat
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from typer.main import get_command
from upath import UPath

from dbics import etl, jobs, scoring, training
from dbics.etl import export_phrases, extract, phrases
from dbics.etl.runtime import command_line
from dbics.etl.runtime.files import overwriting
from dbics.etl.runtime.files.folders import OutputFolder
from dbics.etl.runtime.files.workspace import Workspace
from dbics.etl.runtime.runners import spark
from dbics.jobs.commands import cli
from dbics.jobs.commands.cli import app
from dbics.jobs.experiments import job_kinds, plan
from dbics.jobs.launching.scripts import SCRIPTS, script_path
from dbics.schemas import DbicsError
from dbics.schemas.manifest import Manifest
from dbics.training import export_arpa, train
from dbics.training.trainer.checkpoints import Checkpoint
from tests.writing import contents, generated, write

COMMANDS = get_command(app).commands

# Each command that writes, with OUT for its output. The first file that it names is an input.
WRITE_A_FILE = [
    "translate --source {zh} --system {system} --out OUT",
    "parse --source {zh} --language zh {tagger} --out OUT",
    "tokenize --source {en} --language en --out OUT",
    "tokenize --source {zh} --language zh {tagger} --out /dev/null --tags OUT",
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
    "filter {pairs} --source-language en --target-language fr --out /dev/null --rejected OUT",
    "filter {pairs} --source-language en --target-language fr --out /dev/null --scores OUT",
    "explain --source {zh} --model {lm} --candidate 'the car' --out OUT",
]
TRAIN_A_NETWORK = "train --data {data} --model nnlm --embedding-width 4 --hidden-width 4 --out OUT"
WRITE_A_FOLDER = [
    "extract --trees {conllu} --target {en} --alignment {align} --out OUT",
    "align --source {zh} --target {en} --out /dev/null --save-model OUT",
    "train --data {data} --model lm --out OUT",
    f"{TRAIN_A_NETWORK} --epochs 1",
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
ONLY_PRINT = [
    "units --target {en} --trees {conllu} --alignment {align}",
    "perplexity --text {en} --model {lm}",
    "evaluate {en} --reference {zh}",
]
WRITE_NOTHING = {"script", "serve"}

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
    files["pairs"] = write(
        folder / "pairs.tsv", "Open the file.\tOuvrez le fichier.\nPage 3\tPage 4\n"
    )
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
        if "{tagger}" in command:
            model = request.getfixturevalue("spacy")["parser_model"]
            files["tagger"] = f"--parser spacy --parser-model {model}"
        app(shlex.split(command.replace("OUT", str(out)).format(**files)), standalone_mode=False)

    return run


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, "mine")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def first_input(command, inputs):
    return inputs[command.partition("{")[2].partition("}")[0]]


@contextmanager
def refused(folder, message):
    """The block is refused in these words, and changes nothing in the folder."""
    earlier = contents(folder)
    with pytest.raises(DbicsError, match=message):
        yield
    assert contents(folder) == earlier


@contextmanager
def redirected(descriptor, path):
    """As a shell's `<` does for descriptor 0, and its `>>` for 1."""
    original = os.dup(descriptor)
    with path.open("ab" if descriptor else "rb") as file:
        os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)


@contextmanager
def taking_hours():
    """Work that is begun in the block ends two hours later."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overwriting, "time", lambda: time.time() + 7200)
        yield


OTHER_PLAN = Manifest(kind="other", settings={"other": 1}, inputs={})


def stop_another_job(out):
    workspace = Workspace(UPath(out), OTHER_PLAN, [])
    with suppress(KeyboardInterrupt), workspace.building():
        write(workspace.scratch / "checkpoint", "hours")
        raise KeyboardInterrupt
    return workspace.scratch / "checkpoint"


def test_every_command_is_held_to_the_rule():
    writers = set(map(name_of, WRITE_A_FILE + WRITE_A_FOLDER + CHAIN_OTHERS))
    others = SHARE_A_FOLDER | set(map(name_of, ONLY_PRINT)) | WRITE_NOTHING
    assert writers | others == set(COMMANDS)
    flags = {name: {flag.name for flag in command.params} for name, command in COMMANDS.items()}
    assert {name for name in flags if "out" in flags[name]} == writers | {"experiment"}
    assert {name for name in flags if "overwrite" in flags[name]} == writers | {"experiment"}


@pytest.mark.parametrize("package", [etl, training, scoring, jobs], ids=lambda each: each.__name__)
def test_every_public_function_with_an_output_takes_overwrite(package):
    public = [getattr(package, name) for name in package.__all__]
    for function in filter(inspect.isfunction, public):
        keywords = inspect.signature(function).parameters
        assert ("out" in keywords) == ("overwrite" in keywords), function


@pytest.mark.parametrize("command", WRITE_A_FILE, ids=name_of)
def test_a_file_is_replaced_only_if_it_is_its_own_or_the_user_says_so(run, command, tmp_path):
    names = [".out.lock", ".out.mine.partial", ".other.0123abcd.partial"]
    neighbours = {plant(tmp_path / name) for name in names}
    out = plant(tmp_path / "out")
    out.chmod(0o600)
    with refused(tmp_path, "out was not written by dbics.*--overwrite"):
        run(command, out)

    plant(tmp_path / ".out.0123abcd.partial")  # what a killed job leaves
    run(f"{command} --overwrite", out)
    written = out.read_bytes()
    write(out, written + b"reviewed")
    with refused(tmp_path, "has been changed since"):
        run(command, out)

    write(out, written)
    run(command, out)
    assert set(tmp_path.iterdir()) == {out, *neighbours} and mode(out) == 0o600
    assert {path.read_text() for path in neighbours} == {"mine"} and written != b"mine"

    log = plant(tmp_path / "log")
    with log.open("ab") as file:
        (tmp_path / "stdout").symlink_to(f"/dev/fd/{file.fileno()}")  # as /dev/stdout is
        run(command, tmp_path / "stdout")
    assert log.read_bytes() == b"mine" + out.read_bytes()


@pytest.mark.parametrize("command", WRITE_A_FILE + WRITE_A_FOLDER + CHAIN_OTHERS[:1], ids=name_of)
def test_an_input_is_never_an_output(run, command, inputs):
    path = first_input(command, inputs)
    with refused(path.parent, "is or contains the input|is named as"):
        run(f"{command} --overwrite", path)


@pytest.mark.parametrize(
    "command", [each for each in WRITE_A_FILE + ONLY_PRINT if "export" not in each], ids=name_of
)
def test_nothing_is_printed_into_an_input(run, command, inputs):
    path = first_input(command, inputs)
    with refused(path.parent, "standard output is"), redirected(1, path):
        run(command, "-")


@pytest.mark.parametrize("command", ["translate --system {system}", "decode --tables {tables}"])
def test_redirected_standard_input_is_an_input(run, command, tmp_path):
    text = plant(tmp_path / "text")
    with refused(tmp_path, "text is the same file as standard input"), redirected(0, text):
        run(f"{command} --source - --out OUT --overwrite", text)
    with refused(tmp_path, "same file"), redirected(0, text), redirected(1, text):
        run(f"{command} --source - --out OUT", "-")


@pytest.mark.parametrize("command", WRITE_A_FILE, ids=name_of)
def test_a_name_that_promises_another_format_is_refused(run, command, tmp_path):
    with refused(tmp_path, r"is named as \.xlsx"):
        run(command, tmp_path / "out.xlsx")


@pytest.mark.parametrize("command", WRITE_A_FOLDER + CHAIN_OTHERS, ids=name_of)
def test_a_users_folder_is_refused(run, command, tmp_path):
    for number, name in enumerate([*USERS_FILES, "manifest.json"]):
        plant(tmp_path / str(number) / "out" / name)
        with pytest.raises(DbicsError):
            run(f"{command} --overwrite", tmp_path / str(number) / "out")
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
            run(f"{command} --overwrite", out)
        mine.unlink()


@pytest.mark.parametrize("command", WRITE_A_FOLDER + CHAIN_OTHERS[:1], ids=name_of)
def test_another_kind_of_folder_is_refused(run, command, tmp_path):
    folder = OutputFolder(UPath(tmp_path / "out"), OTHER_PLAN, [])
    with folder.building():
        folder.publish({})
    with refused(tmp_path, "is a dbics other folder.*--overwrite"):
        run(command, tmp_path / "out")


@pytest.mark.parametrize("command", WRITE_A_FILE + WRITE_A_FOLDER + CHAIN_OTHERS[:1], ids=name_of)
def test_a_stopped_jobs_work_outlives_another_job(run, command, tmp_path):
    checkpoint = stop_another_job(tmp_path / "out")
    try:
        run(command, tmp_path / "out")  # a command that keeps no work there has no need to refuse
    except DbicsError as error:
        assert "stopped job" in str(error)
    assert checkpoint.read_text() == "hours"


def test_a_stopped_or_finished_network_is_kept_from_other_settings(run, tmp_path, monkeypatch):
    def save_and_stop(checkpoint, steps):
        save(checkpoint, steps)
        raise KeyboardInterrupt

    out, save = tmp_path / "out", Checkpoint.save
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_and_stop)
        run(f"{TRAIN_A_NETWORK} --epochs 1 --checkpoint-steps 1", out)
    with refused(tmp_path, r"stopped job with epochs 1 \(now 2\).*--overwrite to start afresh"):
        run(f"{TRAIN_A_NETWORK} --epochs 2", out)

    run(f"{TRAIN_A_NETWORK} --epochs 2 --overwrite", out)
    run(f"{TRAIN_A_NETWORK} --epochs 2", out)
    with refused(tmp_path, r"trained with epochs 2 \(now 1\)"):
        run(f"{TRAIN_A_NETWORK} --epochs 1", out)
    with refused(tmp_path, "trained with model 'nnlm'"):
        run("train --data {data} --model lm --out OUT", out)
    run("train --data {data} --model lm --out OUT --overwrite", out)
    assert list(tmp_path.iterdir()) == [out] and not (out / "weights.safetensors").exists()


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("phrases --data {data} --out OUT", "--phrase-length"),
        ("align --source {zh} --target {en} --out OUT", "--ibm1-iterations"),
    ],
)
def test_an_output_that_took_hours_is_kept_and_a_cheap_one_is_not(run, command, change, tmp_path):
    run(f"{command} {change} 1", tmp_path / "out")
    with taking_hours():
        run(f"{command} {change} 2", tmp_path / "out")
    with refused(tmp_path, "took over an hour to make.*--overwrite"):
        run(f"{command} {change} 3", tmp_path / "out")
    run(f"{command} {change} 3 --overwrite", tmp_path / "out")


@pytest.mark.parametrize(
    ("corpus", "mine"),
    [("{0}/in", "out/b.csv"), ("--source {0}/in/a.txt --target {0}/in/b.txt", "out.fr")],
)
def test_each_file_that_filter_names_itself_is_under_the_rule(run, corpus, mine, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.txt", "b.txt") if "--source" in corpus else ("a.csv", "b.csv"):
        write(tmp_path / "in" / name, "en,fr\nOpen,Ouvrir\n")
    command = f"filter {corpus.format(tmp_path)} --source-language en --target-language fr"
    plant(tmp_path / mine)
    with refused(tmp_path, f"{mine} was not written by dbics"):
        run(f"{command} --out OUT", tmp_path / "out")
    run(f"{command} --out OUT --overwrite", tmp_path / "out")
    run(f"{command} --out OUT", tmp_path / "out")


def test_filter_copies_a_formula_as_it_came_and_adds_none(run, tmp_path):
    kept, rejected = "=Open the file,=Ouvrir le fichier\r\n", '"=SUM(A1:A3)",@Page 4\r\n'
    corpus = write(tmp_path / "a.csv", f"en,fr\r\n{kept}{rejected}")
    outputs = "--out OUT/kept.csv --rejected OUT/rejected.csv --scores OUT/scores.tsv"
    run(f"filter {corpus} --source-language en --target-language fr {outputs}", tmp_path)
    assert (tmp_path / "kept.csv").read_bytes().decode() == f"en,fr\r\n{kept}"
    assert (tmp_path / "rejected.csv").read_bytes().decode() == f"en,fr\r\n{rejected}"
    cells = (tmp_path / "scores.tsv").read_text().split()
    assert cells and not [cell for cell in cells if cell[0] in "=+-@"]


def test_a_catalogue_is_merged_into_unless_it_is_a_machines_alone(run, tmp_path):
    entries = 'msgid "Open the file."\nmsgstr "{}"\n\nmsgid "The function."\nmsgstr ""\n'
    template = write(tmp_path / "messages.pot", entries.format(""))
    terms = write(tmp_path / "terms.tsv", "function\tbidule\n")
    command, out = (
        f"translate --system {{system}} --source {template} --out OUT",
        tmp_path / "fr.po",
    )
    run(command, out)
    run(f"{command} --glossary {terms}", out)
    assert "bidule" in out.read_text()

    reviewed = "# Checked.\n" + entries.format("Ouvre-le.")
    write(out, reviewed)
    for _ in range(2):  # what was merged stays a person's
        run(command, out)
        assert '# Checked.\nmsgid "Open the file."\nmsgstr "Ouvre-le."' in out.read_text()
        assert "fonction" in out.read_text()
    run(f"{command} --overwrite", out)
    assert "Ouvre-le." not in out.read_text()

    other = tmp_path / "other.po"
    run(command.replace("messages.pot", write(tmp_path / "old.po", reviewed).name), other)
    run(command, other)
    assert "Ouvre-le." in other.read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Open.\nThe caf\xe9.\n".encode("cp1252"), "source:2: invalid UTF-8"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "source:1: "),
        ("Open.\n".encode("utf-16-le"), "source:1: not plain text"),
        (b"Open.\n" + b"a" * (5 << 20), "source:2: line too long"),
    ],
    ids=["cp1252", "binary", "utf-16", "endless"],
)
def test_translate_refuses_a_file_that_is_not_lines_of_text(run, content, message, tmp_path):
    source = write(tmp_path / "source", content)
    with refused(tmp_path, message):
        run(f"translate --system {{system}} --source {source} --out OUT", tmp_path / "out")


@pytest.mark.parametrize(
    ("flags", "edited", "message"),
    [
        ("--target-language de", None, "holds a system from 'en' to 'fr'"),
        ("--target-language fr", "search.weights", "search.weights, which has been changed"),
        ("--target-language fr", "recipe.toml", "recipe.toml, which has been changed"),
    ],
)
def test_a_system_is_not_rebuilt_at_a_loss(run, small_system, flags, edited, message, tmp_path):
    out = shutil.copytree(small_system, tmp_path / "out")
    if edited:
        plant(out / edited)
    with refused(tmp_path, f"{message}.*--overwrite"):
        run(f"build {{memory}} --source-language en {flags} --out OUT", out)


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


def test_an_experiments_job_that_took_hours_is_not_redone_unasked(tmp_path, monkeypatch):
    def run_plan(release):
        monkeypatch.setattr(job_kinds, "version", lambda _: release)
        planned = plan.Plan(UPath(tmp_path))
        value = planned.add_value(job_kinds.JobKind.SCORE, "score", lambda: release)
        planned.run(planned.jobs)
        return value.get()

    assert [run_plan("1"), run_plan("2")] == ["1", "2"]
    monkeypatch.setattr(plan, "COSTLY_SECONDS", 0)
    with refused(tmp_path, "took over an hour to make, and 'score' is out of date"):
        run_plan("3")
    assert overwriting.takes_overwrite(run_plan)("3", overwrite=True) == "3"


def test_learn_writes_into_no_folder_but_a_system(run, tmp_path):
    plant(tmp_path / "learnt.jsonl")
    with pytest.raises(DbicsError, match="not a finished dbics system"):
        run("learn {memory} --system OUT", tmp_path)
    assert contents(tmp_path) == {"learnt.jsonl": b"mine"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_flag_that_does_not_repeat_is_refused_the_second_time(name):
    for flag in COMMANDS[name].params:
        if flag.param_type_name == "option" and not flag.multiple:
            spellings = flag.opts + flag.secondary_opts
            value = [] if flag.is_flag else ["1"]
            with pytest.raises(DbicsError, match=f"{spellings[0]} .*given 2 times"):
                app([name, spellings[0], *value, spellings[-1], *value], standalone_mode=False)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_refuses_it_too_and_names_its_own_runner_only_by_default(name, monkeypatch):
    def run_app(app, arguments, program, defaults):
        get_command(app).main(arguments, standalone_mode=False, default_map=defaults)

    def run_script(*arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(script_path(name)), run_name="__main__")

    for module in (cli, command_line):
        monkeypatch.setattr(module, "run_app", run_app)
    with pytest.raises(DbicsError, match="--out is given 2 times"):
        run_script("--runner", "spark", "--overwrite", "--out=a", "--out", "b")
    if name == "extract":
        monkeypatch.setattr(spark, "SparkRunner", lambda: sys.exit("on Spark"))
        with pytest.raises(SystemExit, match="on Spark"):
            run_script("--out", "a")
