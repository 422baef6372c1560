import os

import numba
import pytest

from search.jit import entries

SOURCE = """
from typing import NamedTuple
from search.jit import Kernel, routine

STEP = 2
UNUSED = 1

class Pair(NamedTuple):
    left: int
    right: int

@routine
def advance(number):
    "A docstring."
    return number + STEP

@Kernel
def job(pair):
    return advance(pair.left)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a source as a new process would. Gives the result, and whether it had to be compiled."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def run_source(source):
        entries.in_memory.clear()
        module = type(os)("made_up_kernels")
        monkeypatch.setitem(os.sys.modules, module.__name__, module)
        exec(compile(source, os.urandom(4).hex(), "exec"), vars(module))
        with numba.core.event.install_recorder("numba:compile") as compilations:
            return module.job(module.Pair(10, 20)), bool(compilations.buffer)

    return run_source


def test_a_kernel_is_compiled_again_only_when_something_that_it_reaches_changes(run):
    assert run(SOURCE) == (12, True)
    reworded = "# a comment\n" + SOURCE.replace("A docstring", "Other").replace("UNUSED = 1", "UNUSED = 5")
    assert run(reworded) == (12, False)
    assert run(SOURCE.replace("STEP = 2", "STEP = 3")) == (13, True)
    assert run(SOURCE.replace("number + STEP", "number * STEP")) == (20, True)
    assert run(SOURCE.replace("left: int\n    right: int", "right: int\n    left: int")) == (22, True)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda entry: entry[:-1] + b"?"])
def test_a_damaged_entry_is_compiled_again(run, tmp_path, damage):
    run(SOURCE)
    [entry] = tmp_path.rglob("*.nbc")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [run(SOURCE), run(SOURCE)] == [(12, True), (12, False)]


def test_unused_entries_do_not_pile_up(run, tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MAX_ENTRIES", 2)
    for step in "345":
        run(SOURCE.replace("STEP = 2", f"STEP = {step}"))
        run(SOURCE)
    assert len(list(tmp_path.rglob("*.nbc"))) == 2
    assert run(SOURCE) == (12, False)
