"""The kinds of engine, by the name before the colon in `--engine KIND:MODEL`."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ....etl.runtime.runners.local import LocalRunner
from ....schemas.engine_settings import LLM_KIND, EngineSettings
from ....schemas.errors import DbicsError, check_choice
from ....schemas.protocols import Runner
from ..candidates import Engine
from ..questions import AnyPairEngine
from .ctranslate2_engine import CTranslate2Engine
from .openai_engine import OpenAIEngine
from .transformers_engine import TransformersEngine

log = logging.getLogger(__name__)

# Each makes an engine from the model's name and the command's flags.
ENGINES: dict[str, Callable[[str, EngineSettings], Engine | AnyPairEngine]] = {
    "ctranslate2": CTranslate2Engine.from_settings,
    LLM_KIND: OpenAIEngine.from_settings,
    "transformers": TransformersEngine.from_settings,
}


def load_engine(settings: EngineSettings) -> Engine | AnyPairEngine | None:
    """The engine that a command's flags name, if they name one."""
    if not settings.engine:
        if settings != EngineSettings():
            raise DbicsError("--weights and the --engine-… flags need --engine")
        return None
    kind, _, model = settings.engine.partition(":")
    check_choice("kind of engine", kind, ENGINES)
    if not model:
        raise DbicsError(f"name the engine's model too, as in --engine {kind}:MODEL")
    settings.check_flags_suit_engine()
    return ENGINES[kind](model, settings)


@contextmanager
def open_engine(settings: EngineSettings) -> Iterator[Engine | AnyPairEngine | None]:
    """The engine that a command's flags name, for a run. However that ends, its cost is logged."""
    engine = load_engine(settings)
    try:
        yield engine
    finally:
        if isinstance(engine, OpenAIEngine):
            _log_usage(engine.usage)


def runner_for_engine(settings: EngineSettings, runner: Runner) -> Runner:
    """The runner of a job that has this engine, and was given this runner.

    An LLM is asked from the job's own thread. Its limit and its count then hold for the whole job,
    and an interrupt stops its requests.
    """
    if not settings.names_llm:
        return runner
    if not isinstance(runner, LocalRunner):
        raise DbicsError("an LLM is asked from one process: use --engine-requests, not a cluster")
    return LocalRunner(threads=1)


def _log_usage(usage: Counter[str]) -> None:
    """Log the tokens that an LLM was paid for."""
    log.info(
        "the engine used %d tokens, %d in prompts and %d in replies, on %d requests; "
        "%d more replies came from the cache",
        usage["prompt_tokens"] + usage["completion_tokens"],
        usage["prompt_tokens"],
        usage["completion_tokens"],
        usage["requests"],
        usage["cached"],
    )
