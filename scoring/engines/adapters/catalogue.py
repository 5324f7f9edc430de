"""The kinds of engine, by the name before the colon in `--engine KIND:MODEL`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ....schemas.engine_settings import EngineSettings
from ....schemas.errors import DbicsError, check_choice
from ....schemas.protocols import Runner
from ..candidates import Engine
from .ctranslate2_engine import CTranslate2Engine
from .transformers_engine import TransformersEngine

# Each makes an engine from the model's name and the command's flags.
ENGINES: dict[str, Callable[[str, EngineSettings], Engine]] = {
    "ctranslate2": CTranslate2Engine.from_settings,
    "transformers": TransformersEngine.from_settings,
}


def load_engine(settings: EngineSettings) -> Engine | None:
    """The engine that a command's flags name, if they name one."""
    if not settings.engine:
        if settings != EngineSettings():
            raise DbicsError("--weights and the --engine-… flags need --engine")
        return None
    kind, _, model = settings.engine.partition(":")
    check_choice("kind of engine", kind, ENGINES)
    if not model:
        raise DbicsError(f"name the engine's model too, as in --engine {kind}:MODEL")
    return ENGINES[kind](model, settings)


@contextmanager
def open_engine(settings: EngineSettings) -> Iterator[Engine | None]:
    """The engine that a command's flags name, for the length of a run."""
    yield load_engine(settings)


def runner_for_engine(settings: EngineSettings, runner: Runner) -> Runner:
    """The runner of a job that has this engine, and was given this runner."""
    return runner
