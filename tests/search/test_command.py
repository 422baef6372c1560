import json
import os
import subprocess
import sys

import pytest

from tests.processes import ROOT
from tests.search.indexes import page, url_of, write

MODULE = [sys.executable, "-m", "search"]
TSE = [sys.executable, "-c", "import sys, tse_spider.cli; sys.exit(tse_spider.cli.main())", "search"]


@pytest.fixture
def run(tmp_path):
    pages = [page("pie", "apple pie", "Pie"), page("juice", "apple \x1b[2Jjuice", "Fresh\x07\njuice")]
    write(tmp_path / "data", pages)

    def run(*arguments, command=MODULE, typed=b""):
        environment = os.environ | {"PYTHONPATH": str(ROOT), "TSE_DATA": ""}
        done = subprocess.run(
            [*command, *arguments], input=typed, cwd=tmp_path, env=environment, capture_output=True
        )
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return run


@pytest.mark.parametrize("command", [MODULE, TSE], ids=["module", "tse"])
def test_an_exclusion_works_as_typed_and_crawled_text_cannot_drive_the_terminal(run, command):
    status, out, err = run("apple", "-pie", "-hot", command=command)
    assert (status, err) == (0, "1 page matches.\n")
    assert url_of("juice") in out and url_of("pie") not in out
    assert out.replace("\n", "").isprintable()


def test_many_directories_open_under_a_low_limit_on_open_files(run, tmp_path):
    for number in range(12):
        write(tmp_path / f"data{number}", [page(f"pie{number}", f"apple pie {number}")])
    limited = ["sh", "-c", 'ulimit -S -n 20 && exec "$@"', "sh", *MODULE]
    status, _, err = run("apple", *(f"--data=data{number}" for number in range(12)), command=limited)
    assert (status, err.split()[0]) == (0, "12")


def test_json_is_one_object_a_line(run):
    status, out, _ = run("--json", "aple", "--limit", "1", "pie")
    results = json.loads(out)
    assert (status, out.count("\n")) == (0, 1)
    assert results.items() >= {"query": "aple pie", "total": 1, "corrected": "apple pie"}.items()
    assert results["hits"][0].items() >= {"link": url_of("pie"), "snippet": "apple pie"}.items()


def test_without_a_query_it_reads_one_a_line_and_goes_on_after_a_bad_one(run):
    status, out, err = run("--json", typed=b"\xef\xbb\xbfapple\r\n\nsite:\n\xff pie\n-pie")
    assert [json.loads(line).get("total") for line in out.splitlines()] == [2, None, 1, 1]
    assert (status, len(err.splitlines())) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "expected", "cause"),
    [
        (["zzzzqqq"], 0, "No page matches"),
        (["site:"], 2, "needs a value"),
        (["apple", "--limit", "-1"], 2, "--limit"),
        (["--no-color", "apple"], 2, "put -- before"),
        (["--", "--zzzzqqq"], 0, "No page matches"),
        (["apple", "--rank", "best"], 2, "--rank"),
        (["apple", "--data", "nowhere"], 1, "no index in nowhere"),
    ],
)
def test_each_outcome_has_its_status_and_one_line(run, arguments, expected, cause):
    status, out, err = run(*arguments)
    assert (status, out, len(err.splitlines())) == (expected, "", 1)
    assert cause in err
