"""A digest of the code and constants that a kernel reaches. It does not load numba."""

from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from xxhash import xxh3_64_hexdigest


def digest_of(*values: object) -> str:
    """The values may be functions, code objects, numba's types, constants, or tuples of these."""
    return xxh3_64_hexdigest(repr([*_facts(values, set())]).encode())


def _facts(value: Any, seen: set[object]) -> Iterator[object]:
    """All that machine code takes from a value: no path, line number, comment or docstring of a routine."""
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value not in seen:
            seen.add(value)
            yield from _code_facts(value.__code__, value.__globals__, value.__doc__, seen)
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            yield from _facts((value.__defaults__, cells), seen)
    elif isinstance(value, CodeType):
        yield from _code_facts(value, {}, None, seen)
    elif isinstance(value, type):
        yield value.__module__, value.__qualname__, getattr(value, "_fields", ())
    elif type(value).__module__.startswith(("numba.core.types", "search.jit.lowering")):
        yield value.name
        yield from _facts(tuple(getattr(value, at, None) for at in ("instance_class", "types", "item")), seen)
    elif isinstance(value, tuple | frozenset):
        yield type(value).__name__, len(value)
        for item in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _facts(item, seen)
    else:
        yield value.tobytes() if hasattr(value, "tobytes") else getattr(value, "__name__", value)


def _code_facts(code: CodeType, scope: dict[str, Any], doc: object, seen: set[object]) -> Iterator[object]:
    yield code.co_code, code.co_names, code.co_varnames[: code.co_argcount]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_facts(constant, scope, None, seen)
        else:
            yield from _facts(None if constant is doc else constant, seen)
    used = [scope[name] for name in code.co_names if name in scope]
    modules = [vars(module) for module in used if isinstance(module, ModuleType)]
    used += [module[name] for module in modules for name in code.co_names if name in module]
    yield from _facts(tuple(used), seen)
