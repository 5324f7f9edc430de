"""Numba kernels that release the GIL and are compiled once for each version of their source."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import UserWideCacheLocator
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("dbics"))
_REORDERED_SUMS = {"reassoc", "contract", "nsz"}


def _fingerprint(function: Callable[..., Any]) -> str:
    """A hash of the kernel's file, and of the kernels and constants that the file imports.

    Numba's own cache misses a change to those, so each fingerprint gets its own folder.
    """
    digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
    for value in function.__globals__.values():
        if isinstance(value, int | float):
            digest.update(repr(value).encode())
        elif isinstance(value, numba.core.dispatcher.Dispatcher):
            digest.update(vars(value).get("fingerprint", "").encode())
    return digest.hexdigest()[:16]


class _ByFingerprint(UserWideCacheLocator):
    """The install's path is left out: a Spark executor unpacks dbics to a new one each time."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = _CACHE / vars(function)["fingerprint"]

    def get_cache_path(self) -> str:
        return str(self._folder)


def _compile(function: Function, **options: Any) -> Function:
    vars(function)["fingerprint"] = _fingerprint(function)  # the dispatcher copies it
    config, name = vars(numba.config), "CACHE_LOCATOR_CLASSES"
    users, config[name] = config[name], f"{__name__}._ByFingerprint,InTreeCacheLocator"
    try:
        compiled = numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function)
    finally:
        config[name] = users
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """It allocates nothing, and so skips counting references to arrays, which slows short loops."""
    return _compile(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    return _compile(function, _nrt=True)


def vector_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be reordered, so that they fill vector registers."""
    return _compile(function, _nrt=False, fastmath=_REORDERED_SUMS)


def inner_kernel(function: Function) -> Function:
    """A vector kernel that is always inlined: a call would copy every field of its tuples."""
    options = {"forceinline": True, "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
    return _compile(function, _nrt=False, fastmath=_REORDERED_SUMS, **options)
