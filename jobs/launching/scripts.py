"""Where the scripts for `spark-submit` and `deepspeed` are."""

from pathlib import Path

from ...schemas.errors import check_choice

SCRIPTS = {
    "build": "jobs/build_system.py",
    "translate": "jobs/translate_text.py",
    "filter": "jobs/filter_corpus.py",
    "parse": "jobs/parse_source.py",
    "align": "jobs/align_words.py",
    "extract": "jobs/extract_dbics.py",
    "train": "training/run.py",
    "count": "jobs/count_ngrams.py",
    "phrases": "jobs/build_phrases.py",
    "decode": "jobs/decode_source.py",
    "rescore": "jobs/rescore_nbest.py",
    "rerank": "jobs/rerank_candidates.py",
}


def script_path(command: str) -> Path:
    """Where the script of this name is installed. An unknown name is refused."""
    check_choice("script", command, SCRIPTS)
    return Path(__file__).resolve().parents[2] / SCRIPTS[command]
