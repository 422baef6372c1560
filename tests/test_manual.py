"""The manual's examples work as printed, with a loopback site in place of each example host."""

import re
import shlex
import shutil
import subprocess
import sys

import httpx
import pytest

from tests.loopback import page
from tests.processes import ROOT
from tests.web.sites import serving_command

# A cluster's examples need a network namespace, and tests/cluster runs them there.
PAGES = [ROOT / "README.md", *(path for path in sorted(ROOT.glob("docs/*.md")) if path.name != "cluster.md")]
EXAMPLE_HOST = re.compile(r"https?://(?:[\w.]*example\.\w+|localhost:8080)/?")


def blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL)


def commands(path):
    lines = (line for block in blocks(path, "sh") for line in block.replace("\\\n", "").splitlines())
    return [line for line in lines if line.startswith(("tse ", "scrapy ", "python -m search "))]


@pytest.fixture
def site(serve_site, start_command, tmp_path):
    """A crawled site, and the files that the examples take for granted."""
    site = serve_site({"*": page("Connection pool", text="An apple pie for the connection pool.")})
    assert start_command("tse", "crawl", site.url, "--delay", 0).wait().status == 0
    for name in ("docs", "wiki", "blog"):
        shutil.copytree(tmp_path / "data", tmp_path / name)
    for name in ("share/hr/pay.txt", "public/index.html"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f"The text of {name}")
    for name in ("seeds.txt", "mine.txt"):
        (tmp_path / name).write_text(site.url)
    (tmp_path / "words.txt").write_text("naughty\n")
    (tmp_path / "mine.py").write_text("\n".join(blocks(ROOT / "docs/scrapy.md", "python")))
    (tmp_path / "pages.jsonl").write_text(blocks(ROOT / "docs/import-export.md", "json")[0])
    shutil.copy(ROOT / "scrapy.cfg", tmp_path)
    return site


@pytest.mark.parametrize("path", list(filter(commands, PAGES)), ids=lambda path: path.name)
def test_the_commands_of_each_page_succeed_in_order(path, site, start_command, tmp_path):
    if path.name == "import-export.md":
        (tmp_path / "cs50").mkdir()
        for form, target in (("warc", "crawl.warc.gz"), ("cs50", "cs50/pages")):
            start_command("tse", "export", "--format", form, target).wait()
    if path.name == "logins.md":
        form = '<form method="post" action="/"><input name="user"><input type="password" name="password">'
        site.routes["/login"] = form
        (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tabc")
    for line in commands(path):
        line = EXAMPLE_HOST.sub(site.url, line).replace("python -m search", "tse search")
        argv = shlex.split(line.partition(" | ")[0].replace("--delay 6", "--delay 0.06"), comments=True)
        if argv[1] == "serve":
            with serving_command(*argv[1:], "--port", 0, cwd=tmp_path) as (_, url):
                assert httpx.get(f"{url}healthz", trust_env=False, timeout=90).json()["pages"] > 0, line
        else:
            finished = start_command(*argv, environment={"WIKI_PASSWORD": "a", "DOCS_TOKEN": "b"}).wait()
            assert finished.status == 0, (line, finished.err)


def test_the_programs_that_search_find_the_page(site, tmp_path):
    for program in blocks(ROOT / "docs/python.md", "python"):
        program = program.replace("-pie", "pie")
        printed = subprocess.run(
            [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
        )
        assert site.url in printed.stdout, printed.stderr
