"""How kernels are compiled. With NUMBA_DISABLE_JIT=1 they run as plain Python, for a debugger.

numba optimises all that a function calls once more for each function above it. So a large kernel is a `unit`:
compiled and cached once, by itself, and called by its address. No kernel can allocate, or return an array.
"""

import inspect
import os
import threading
from collections.abc import Callable, Iterator
from functools import cache, wraps
from typing import Any, TypeVar

import llvmlite.binding
import llvmlite.ir
import numba
import numpy as np
from numba.extending import lower_builtin, type_callable

from formulafit.plugins.search.compiling import cache_folder

F = TypeVar("F", bound=Callable[..., Any])
_numba: Any = numba  # its annotations leave out much of what is used here
types = _numba.types

# NaN and infinity keep their meaning: they are how a failed candidate shows.
_FAST_MATH = {"contract", "nsz"}
# Without numba's runtime there is no reference counting, which costs more than a short row loop.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH, "_nrt": False}

UNITS: dict[str, Callable[..., Any]] = {}  # by symbol
LOADED: dict[str, Any] = {}
_loading = threading.RLock()


def expose(function: F, resolve: Callable[..., Any], generate: Callable[..., Any]) -> F:
    """Let kernels call `function`: `resolve` gives a call's signature, and `generate` its machine code."""
    type_callable(function)(lambda context: wraps(function)(lambda *args: resolve(context, args)))
    lower_builtin(function, types.VarArg(types.Any))(generate)
    return function


def kernel(function: F, **options: object) -> F:
    """Compile a small function into each unit that calls it. Python runs it uncompiled."""
    compiled = _numba.njit(**_OPTIONS | options, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)

    def resolve(context: Any, args: Any) -> Any:
        # numba would compile one copy for each literal and each integer width that a caller passes.
        widened = [types.int64 if kind in types.signed_domain else kind for kind in map(types.unliteral, args)]
        return context.resolve_function_type(_numba.typeof(compiled), tuple(widened), {})

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_function(_numba.typeof(compiled), signature)(builder, args)

    return expose(np.errstate(all="ignore")(function), resolve, generate)


def inlined(function: F) -> F:
    """A kernel that is always inlined, so that the row loops that call it still vectorise."""
    return kernel(function, forceinline=True)


def reduction(function: F) -> F:
    """A kernel whose sums may be reordered, so that they vectorise."""
    return kernel(function, fastmath=_FAST_MATH | {"reassoc"})


def unit(function: F) -> F:
    """Compile a function by itself, with the types of its annotations, for kernels and Python to call."""
    if _numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)
    UNITS[symbol := _symbol(function)] = function

    @wraps(function)
    def call(*args: Any) -> Any:
        return (LOADED.get(symbol) or load_unit(symbol))(*args)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = llvmlite.ir.FunctionType(context.get_value_type(signature.return_type), [arg.type for arg in args])
        callee = builder.module.globals.get(symbol) or llvmlite.ir.Function(builder.module, kind, symbol)
        return builder.call(callee, args)

    return expose(call, lambda *_: _signature(function), generate)  # type: ignore[return-value]


def _symbol(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def _callees(function: Callable[..., Any]) -> Iterator[str]:
    """The units that a function calls, by itself or through kernels."""
    names = set(function.__code__.co_names) - {function.__name__}  # a field may have the function's own name
    for named in filter(inspect.isfunction, map(function.__globals__.get, names)):
        yield from [_symbol(named)] if _symbol(named) in UNITS else _callees(inspect.unwrap(named))


@cache
def _record_type(record: Any) -> Any:
    return _numba.from_dtype(record.LAYOUT)


@cache
def _signature(function: Callable[..., Any]) -> Any:
    def kind(hint: Any) -> Any:
        if hasattr(hint, "__metadata__"):
            return _numba.typeof(hint.__metadata__[0]())
        if hasattr(hint, "LAYOUT"):
            return _record_type(hint)
        if hasattr(hint, "__args__"):
            return types.Tuple([kind(part) for part in hint.__args__])
        return {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}[hint]

    *arguments, result = map(kind, function.__annotations__.values())
    return result(*arguments)


def compile_unit(symbol: str) -> Any:
    """Compile a unit, or read it from the cache. The units that it calls must have addresses."""
    function, folder, config = UNITS[symbol], cache_folder(), _numba.config
    configured, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return _numba.njit(_signature(function), cache=os.access(folder, os.W_OK), **_OPTIONS)(function)
    finally:
        config.CACHE_DIR = configured


def load_unit(symbol: str) -> Any:
    with _loading:
        if symbol not in LOADED:
            for callee in _callees(UNITS[symbol]):
                load_unit(callee)
            compiled = compile_unit(symbol)
            llvmlite.binding.add_symbol(symbol, types.CompileResultWAP(*compiled.overloads.values()).address)
            LOADED[symbol] = compiled
    return LOADED[symbol]
