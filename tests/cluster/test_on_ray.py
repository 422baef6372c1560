"""Runs on_ray.py in namespaces of its own, where there is only loopback and every process ends with it."""

import os
import subprocess
import sys

import pytest

from tests.cluster.namespace import ISOLATED, is_available
from tests.processes import ROOT


def test_the_promises_of_a_cluster_hold_on_real_ray(tmp_path):
    if not is_available():
        assert not os.environ.get("CI"), "CI must be able to run `unshare`"
        pytest.skip("needs Linux namespaces")
    inner = ["pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}", "tests/cluster/on_ray.py"]
    finished = subprocess.run([*ISOLATED, sys.executable, "-m", *inner], cwd=ROOT, timeout=600, check=False)
    assert finished.returncode == 0
