import pytest


@pytest.fixture
def tse(start_command):
    """Run a command on tmp_path / "data", and return its output; or, if it is to fail, its one message."""

    def run(*argv, status=0):
        finished = start_command("tse", *argv).wait()
        assert finished.status == status, finished
        assert status == 0 or finished.err.count("\n") == 1
        return finished.err if status else finished.out

    return run
