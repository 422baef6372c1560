import os
import random
import re
import shutil
import subprocess

import pytest

from search.common.arguments import Parser
from search.common.config import ConfigWatcher, read_config
from search.errors import UsageError
from search.web.cli import parse_options
from tests.loopback import page
from tests.processes import ROOT
from tests.service.running import site_table
from tse_spider.cli.config_check import check_config, check_for_service
from tse_spider.crawl.site_specs import configured_sites

EXAMPLE = re.search(r"```toml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL)[1]
SITE = '[[site]]\nurl = "https://example.com/"\n'


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(Parser, "check_config", None)
    for name in ("TSE_DATA", "WIKI_PASSWORD", "HR_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "tse.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_manuals_example_is_read_as_windows_saves_it(file, encoding):
    file.write_bytes(EXAMPLE.replace("\n", "\r\n").encode(encoding))
    docs, wiki, share = configured_sites(read_config(file, check_config))
    assert (docs.refresh, wiki.refresh) == (86_400, 6 * 3600)
    assert wiki.settings["TSE_LOGIN_FIELDS"]["password"] == "${WIKI_PASSWORD}"
    assert share.name == f"{file.parent.as_uri()}/share/"


def test_the_seeds_of_a_list_share_a_schedule(file):
    (file.parent / "list.txt").write_text("https://example.com/\na.example\nb.example\n")
    file.write_text(f"seeds = 'list.txt'\nrefresh = '1h'\n{SITE}")
    _, listed = configured_sites(read_config(file, check_config))
    assert (listed.seeds, listed.refresh) == (("https://a.example/", "https://b.example/"), 3600)


def test_only_a_service_needs_every_variable(file, monkeypatch):
    file.write_text(EXAMPLE)
    monkeypatch.setenv("HR_TOKEN", "a")
    with pytest.raises(UsageError, match="line 13: the environment variable WIKI_PASSWORD is not set"):
        read_config(file, check_for_service)


def test_the_command_line_wins_and_paths_start_at_the_file(file, monkeypatch):
    monkeypatch.setenv("NAME", "Acme")
    file.write_text(
        'data = "pages"\n[serve]\nport = 81\ntitle = "${NAME}"\nno-learning = true\nallow-origin = ["https://a.example"]'
    )
    options = parse_options(["--config", str(file)])
    assert (options.data, options.port, options.title) == ((file.parent / "pages",), 81, "Acme")
    assert not options.learning and options.origins == ["https://a.example"]
    options = parse_options([f"--config={file}", "--port=82", "--data", "/d", "--allow-origin", "*"])
    assert (str(*options.data), options.port, options.origins) == ("/d", 82, ["*"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SITE + "max_pages = 3", "line 3: .*'max_pages'.* nearest is max-pages"),
        (SITE + "delay = -1", "line 3: delay takes a number"),
        (SITE + "depth = 1.5", "line 3: depth takes a whole number"),
        (SITE + "refresh = 6", "line 3: refresh takes .*6h"),
        (SITE + "exclude = '('", "line 3: exclude .* not a regular expression"),
        (SITE + "data = 'x'", "line 3: .*move it above"),
        ("readers = 'hr'\n" + SITE, r"line 1: .*move it under a \[\[site"),
        (SITE + "port = 1", r"line 3: .*move it under \[serve"),
        ("[[token]]\nvalue = 'secret'\ngroups = 'a'\ndelay = 1", "line 4: .*first table or under a"),
        (SITE + "readers = 'hr, board'", "line 3: readers takes each group in its own quotes"),
        (SITE + "set = { TSE_PATIENSE = 1 }", "line 3: .*nearest is TSE_PATIENCE"),
        (SITE + SITE, "line 4: this site is in the file twice"),
        (SITE + "login = 'https://example.com/in'", "line 1: login and login-field go together"),
        ("[[site]]\nulr = 'x'", "line 2: this site lacks the key url"),
        ("[[site]]\nurl = 'example.com'", "line 2: url takes a whole address"),
        ("[[site]]\nurl = 'https://me:secret@example.com/'", "line 2: .*cannot hold a user name"),
        ("[site]\nurl = 'x'", r"line 1: write \[\[site\]\]"),
        ("\n[[sites]]", "line 2: .*nearest is site"),
        ("[serve]\nprot = 1", "line 2: .*nearest is port"),
        ("[serve]\nsafe-search = 'never'", "line 2: safe-search takes on, off, always"),
        ("[search]\nsynonyms = [\n['a', 'b'],\n['c']\n]", "line 2: synonyms takes lists"),
        ("[[token]]\nvalue = 'secret'", "line 1: this token lacks the key groups"),
        ("\ncontact = you", "line 2: this is not TOML: .*put a text in quotes"),
        ("contact = “you”", "line 1: .*straight quotes"),
        (SITE + r'exclude = "\.pdf"', "line 3: .*single quotes"),
        ("a = " + "[" * 5000, "too deeply"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_names_its_line(file, text, message):
    file.write_text(text)
    with pytest.raises(UsageError, match=message) as refusal:
        read_config(file, check_for_service)
    assert "secret" not in str(refusal.value).replace(str(file), "")


def test_the_line_is_right_wherever_the_mistake_is(file):
    chance = random.Random(1)
    values = [
        'exclude = [\n"a=b",\n"[[site]]"\n]',
        'remove = """\n[role=note]\n"""',
        "# dleay = 1",
        "",
        "delay = 0",
    ]
    for _ in range(30):
        sites = [
            [site_table(f"http://h{n}/"), *chance.sample(values, 3)] for n in range(chance.randint(1, 5))
        ]
        chance.choice(sites).insert(chance.randint(1, 4), "dleay = 2")
        file.write_text(text := "\n".join(line for site in sites for line in site))
        with pytest.raises(UsageError, match=f"line {text.splitlines().index('dleay = 2') + 1}:"):
            read_config(file, check_config)


def test_a_bad_edit_leaves_the_earlier_settings(file):
    def edit(text):
        file.write_text(text)
        os.utime(file, (len(text), len(text)))
        assert watcher.poll()

    file.write_text(SITE)
    watcher = ConfigWatcher(read_config(file, check_config))
    edit(SITE + "reders = ['hr']")
    assert "nearest is readers" in watcher.problem and watcher.config.sites[0].readers is None
    edit(SITE + "readers = ['hr']")
    assert watcher.problem is None and watcher.config.sites[0].readers == ("hr",)


def test_crawl_gives_each_site_its_own_options(tmp_path, serve_site, start_command):
    near, far = (serve_site({"/": page(name, "/a"), "/a": page(f"{name} a")}) for name in ("near", "far"))
    tables = site_table(near.url, depth=0) + site_table(far.url, header="X-Key: ${KEY}")
    (tmp_path / "tse.toml").write_text(f"data = 'pages'\ndelay = 0\n{tables}")
    assert start_command("tse", "crawl", environment={"KEY": "sesame"}).wait().status == 0
    assert (near.paths, far.paths) == (["/"], ["/", "/a"])
    assert [site.hits[-1].headers["X-Key"] for site in (near, far)] == [None, "sesame"]
    assert start_command("tse", "crawl", near.url, "--depth", 1).wait().status == 0
    assert near.paths[-1] == "/a" and len(far.paths) == 2
    assert far / "a" in start_command("tse", "search", "far").wait().out


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_manuals_unit(tmp_path):
    unit = tmp_path / "tse.service"
    unit.write_text(re.search(r"```ini\n(.*?)```", (ROOT / "docs/running.md").read_text(), re.DOTALL)[1])
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
