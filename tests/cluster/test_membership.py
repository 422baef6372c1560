import os
import sys
from types import SimpleNamespace

from search.shards.ray.connection import join_ray


def test_a_program_that_uses_ray_itself_keeps_its_switches(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(is_initialized=lambda: True))
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    join_ray("127.0.0.1:1")
    assert os.environ["RAY_AUTH_MODE"] == "disabled"
