"""Decorators that compile a function with Numba into a kernel.

Every kernel releases the GIL, so threads run kernels side by side. Its machine code is cached on
disk, so it is compiled once for each version of its source.
"""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_type_hints

import numba
import numpy as np
from numba.core import event
from numba.core.caching import UserWideCacheLocator
from numba.core.dispatcher import Dispatcher
from platformdirs import user_cache_path

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

_PRIVATE = 0o700  # the permissions of a folder that only its owner may enter
_FINGERPRINT_DIGITS = 16
_LOCATORS_SETTING = "CACHE_LOCATOR_CLASSES"  # Numba tries these classes in turn to place a cache
# The fast-math flags of LLVM that let it vectorise sums. Infinities and NaNs still work.
_REORDERED_SUMS = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a function that allocates no arrays.

    Such a function need not count references to arrays, which would slow its short loops.
    """
    return _compile(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """Compile a function that allocates arrays, and so needs Numba's reference counting."""
    return _compile(function, _nrt=True)


def vector_kernel(function: Function) -> Function:
    """Compile a `kernel` whose floating-point sums may be reordered to fill vector registers."""
    return _compile(function, _nrt=False, fastmath=_REORDERED_SUMS)


def inner_kernel(function: Function) -> Function:
    """Compile a `vector_kernel` that is inlined into other kernels, and that Python cannot call.

    A real call would copy every field of the tuples that it is given.
    """
    return _compile(
        function,
        _nrt=False,
        fastmath=_REORDERED_SUMS,
        forceinline=True,
        no_cfunc_wrapper=True,
        no_cpython_wrapper=True,
    )


class _CompilingNotice(event.Listener):
    """Tells the user why a run waits, when it first needs a kernel that is not in the cache."""

    def __init__(self) -> None:
        self._has_told = False

    def on_start(self, compiling: event.Event) -> None:
        """Log the notice, if this is the first of dbics's kernels to be compiled."""
        if not self._has_told and "fingerprint" in vars(compiling.data["dispatcher"]):
            self._has_told = True
            log.info("compiling for this machine, which may take a minute; later runs reuse it")

    def on_end(self, compiling: event.Event) -> None:
        """Say nothing: more may follow."""


event.register("numba:compile", _CompilingNotice())


class _FingerprintLocator(UserWideCacheLocator):
    """Tells Numba to cache a kernel in a folder that is named by the kernel's fingerprint.

    Numba's own locators use the source's path, but a Spark executor unpacks dbics to a new path
    each time.
    """

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = _cache_folder() / vars(function)["fingerprint"]

    def get_cache_path(self) -> str:
        """The folder for the kernel's machine code."""
        return str(self._folder)


@cache
def _cache_folder() -> Path:
    """The folder for all kernels: in the user's cache, or a temporary one if that is unwritable.

    A user in a container, such as that of Spark's own image, often has no home folder.
    """
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("dbics")).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    folder = Path(tempfile.gettempdir(), f"dbics-kernels-{os.getuid()}")
    folder.mkdir(_PRIVATE, exist_ok=True)
    if folder.lstat().st_uid == os.getuid():  # what it holds is run, so no other user may own it
        return folder
    return Path(tempfile.mkdtemp(prefix=folder.name))


def _compile(function: Function, **options: Any) -> Function:
    """Wrap a function in `numba.njit` with these options, and cache it by its fingerprint."""
    vars(function)["fingerprint"] = _fingerprint(function)  # the dispatcher copies the attribute
    config = vars(numba.config)
    previous_locators = config[_LOCATORS_SETTING]  # other packages' kernels must keep these
    config[_LOCATORS_SETTING] = f"{__name__}.{_FingerprintLocator.__name__},InTreeCacheLocator"
    try:
        compiled = numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function)
    finally:
        config[_LOCATORS_SETTING] = previous_locators
    return cast(Function, compiled)


def _fingerprint(function: Callable[..., Any]) -> str:
    """A hash of a kernel's file, and of the kernels, numbers and tuples that the file imports.

    Those are compiled into the kernel, and Numba's own cache would miss a change to them. The
    module's name counts too, since cached code imports the module by the name that it had.
    """
    digest = hashlib.sha256(function.__module__.encode())
    digest.update(Path(function.__code__.co_filename).read_bytes())
    for value in function.__globals__.values():
        if isinstance(value, int | float | np.number):
            digest.update(repr(value).encode())
        elif isinstance(value, Dispatcher):
            digest.update(vars(value).get("fingerprint", "").encode())
        elif isinstance(value, type):
            digest.update(_layout(value).encode())
    return digest.hexdigest()[:_FINGERPRINT_DIGITS]


@cache
def _layout(kind: Any) -> str:
    """The names and the fields of the named tuples that a type holds, at any depth."""
    if not hasattr(kind, "_fields"):
        return "".join(map(_layout, get_args(kind)))
    fields = [f"{name}:{_layout(field)}" for name, field in get_type_hints(kind).items()]
    return f"{kind.__module__}.{kind.__name__}({','.join(fields)})"
