"""The README's main job, and the example with which each guide starts, run as they are written."""

import json
import os
import re
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

from dbics.jobs import demo
from dbics.jobs.demonstration.corpus import generate
from dbics.scoring import evaluate
from tests import manual, settings
from tests.plain import files
from tests.processes import free_ports, succeed
from tests.writing import write


def run(text, folder, setup=""):
    """Run a text's shell blocks as one script in this environment, and give what it prints."""
    path = f"{Path(settings.installed('dbics')).parent}:{os.environ['PATH']}"
    script = setup + "".join(manual.blocks(text, "sh"))
    return succeed("bash", "-ec", script, cwd=folder, env=os.environ | {"PATH": path})


def scores(metric, reference, *systems):
    results = evaluate(reference=reference, systems=systems, metric=metric)
    return [result.scores[metric].value for result in results]


def as_written(tokenised):
    """English of the demo's grammar, without the spaces that only its tokens have."""
    return re.sub(" (?=['.])", "", tokenised)


def test_the_readmes_main_job_runs_on_spark_and_deepspeed(java, tmp_path):
    demo(out=tmp_path / "demo")
    for folder in ("jobs", "training"):
        (tmp_path / folder).symlink_to(settings.ROOT / folder)
    (port,) = free_ports(1)
    setup = f"""
        export SPARK_LOCAL_IP=127.0.0.1
        export JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'  # they live briefly
        deepspeed() {{ command deepspeed --master_port {port} "$@"; }}
    """
    main_job = manual.section(manual.README.read_text(), "Rescore a decoder's lists")
    printed = run(main_job, tmp_path, setup)
    baseline, reranked = re.findall(r"^demo/\S+ +([\d.]+) ±", printed, re.MULTILINE)
    assert float(reranked) > float(baseline) + 10


def test_the_guides_to_rescoring_and_experiments_run(spacy, tmp_path):
    for seed, (part, size) in enumerate({"train": 500, "dev": 20, "test": 20}.items()):
        pairs = list(generate(size, seed))
        write(tmp_path / f"{part}.zh", "".join(pair.zh for pair in pairs).replace(" ", ""))
        write(tmp_path / f"{part}.en", as_written("".join(pair.en for pair in pairs)))
        write(tmp_path / f"{part}.nbest", "".join(pair.nbest for pair in pairs))
    (tmp_path / "zh_core_web_sm").symlink_to(spacy["parser_model"])

    assert "behind the best" in run(manual.guide("rescoring"), tmp_path)
    reranked = tmp_path / "reranked.en"
    write(reranked, as_written(reranked.read_text()))

    experiment = manual.opening(manual.guide("experiments"))
    (recipe,) = manual.blocks(experiment, "toml")
    write(tmp_path / "recipe.toml", recipe)
    assert "| tree |" in run(experiment, tmp_path)
    assert min(scores("BLEU", tmp_path / "test.en", reranked, tmp_path / "exported.en")) > 40


def test_the_guides_to_translating_and_engines_run(memory_file, data, t5_candidates, tmp_path):
    entry = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="fr"><seg>{}</seg></tuv></tu>'
    entries = "".join(entry.format(*escape(row).split("\t")) for row in files.lines(memory_file))
    write(tmp_path / "memory.tmx", f'<tmx version="1.4"><body>{entries}</body></tmx>')
    rows = [json.loads(line) for line in files.lines(t5_candidates)]
    references = islice(files.lines(data / "en-fr/dev.fr"), len(rows))
    write(tmp_path / "manual.en", "".join(f"{row['source']}\n" for row in rows))
    write(tmp_path / "engine.fr", "".join(f"{row['candidates'][0]['text']}\n" for row in rows))
    reference = write(tmp_path / "reference.fr", "".join(f"{line}\n" for line in references))

    assert "%(name)s" in run(manual.opening(manual.guide("translating")), tmp_path)
    run(manual.opening(manual.guide("engines")), tmp_path)
    outputs = (tmp_path / name for name in ("manual.en", "manual.fr", "better.fr"))
    copied, translated, combined = scores("chrF", reference, *outputs)
    assert copied < translated < combined
