import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search import Searcher
from tests.loopback import Response, page, redirect
from tests.office_files import docx
from tse_spider.extract import UnreadableError, pool
from tse_spider.folders.folder import Folder
from tse_spider.protocols.urls import canonical, stored_url


@pytest.fixture
def share(tmp_path):
    """Call it to write files into a folder; it returns the folder."""

    def write(files):
        for name, content in files.items():
            (path := tmp_path / "share" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        time.sleep(0.03)  # a younger file is read again at the next crawl
        return tmp_path / "share"

    return write


def names(urls, folder):
    return {url.removeprefix(f"{folder.as_uri()}/") for url in urls}


def notes(count):
    return {f"notes/{number}.txt": f"Note word{number}" for number in range(count)}


def log_reads():
    """Appends the name of each file that is read to `reads`, and refuses those named `locked`."""
    open_file = Folder._open

    def logged(folder, name):
        with Path("reads").open("a") as log:
            print(name, file=log)
        if "locked" in name:
            raise PermissionError
        return open_file(folder, name)

    Folder._open = logged


def take_reads(tmp_path):
    (log := tmp_path / "reads").touch()
    reads = set(log.read_text().splitlines())
    log.unlink()
    return reads


def test_every_readable_file_is_indexed_and_the_rest_are_explained(share, crawl, tmp_path):
    folder = share(
        {
            "hr/Q3_budget-final.docx": docx("Numbers", title="Figures"),
            "index.html": page("Front", "../outside.txt", (tmp_path / "outside.txt").as_uri(), "gone.html"),
            "account/delete.html": page("How to leave"),
            "README": "Start here",
            "logo.png": b"\x89PNG",
            "broken.docx": b"PK\3\4",
            "locked.txt": "private",
            "big.txt": "word " * 3000,
            ".git/notes.txt": "hidden",
            "~$lock.docx": "hidden",
        }
    )
    (tmp_path / "outside.txt").write_text("secret")
    for name, target in {"out.txt": "../outside.txt", "up": "..", "git.txt": ".git/notes.txt"}.items():
        (folder / name).symlink_to(target)
    (folder / "start.txt").symlink_to("README")
    os.mkfifo(folder / "pipe.txt")
    crawl.data = folder / "data"
    crawl.data.mkdir()
    (crawl.data / "own.txt").write_text("ours")
    crawl("share", "--data", crawl.data, "--delay", 60, "-sDOWNLOAD_MAXSIZE=10000", prepare=log_reads)

    pages = {"hr/Q3_budget-final.docx", "index.html", "account/delete.html", "README"}
    assert names(crawl.urls(), folder) == pages
    assert names(crawl.search("budget filetype:docx"), folder) == {"hr/Q3_budget-final.docx"}
    assert crawl.skipped() == {"left-out": 7} | dict.fromkeys(
        ("content-type", "damaged", "no-permission", "too-large", "not-found"), 1
    )
    for path, reason in {"out.txt": "leads out of the folder", ".git/notes.txt": "it is hidden"}.items():
        assert reason in crawl.run("tse", "why", f"share/{path}", "--data", crawl.data)
    assert "gone.html" in crawl.run("tse", "report", "--data", crawl.data)


def test_a_base_url_gives_public_hits_with_link_ranking_and_gets_no_request(share, serve_site, crawl):
    site = serve_site({"*": page("from the server")})
    spellings = [
        "/docs/guide",
        "guide/index.html",
        "guide/?tab=1",
        "caf%c3%a9 100%25%3f",
        "guide/../plain.html",
    ]
    links = "".join(f'<p><a href="{href}">label{number}</a></p>' for number, href in enumerate(spellings))
    folder = share(
        {
            "index.html": f"<title>Front</title><p>Welcome to all of these pages.</p>{links}",
            "guide/index.html": page("Guide"),
            "café 100%?.html": page("Odd"),
            os.fsdecode(b"caf\xe9.txt"): "Latin",
            "plain.html": page("Plain"),
            "old.html": '<meta http-equiv="refresh" content="0; url=guide/index.html">',
        }
    )
    for _ in range(2):
        crawl(folder, "--base-url", site / "docs", "--scope", "host")
        paths = ["", "guide/", "caf%C3%A9%20100%25%3F.html", "caf%E9.txt", "plain.html"]
        assert crawl.paths() == {f"/docs/{path}" for path in paths}
        for number, path in enumerate([paths[1]] * 3 + [paths[2], paths[4]]):
            with Searcher(crawl.data) as searcher:
                hits = searcher.search(f"label{number}", correct=False).hits
            assert site / f"docs/{path}" in [hit.url for hit in hits]
    assert not site.hits
    assert f"{site / 'docs/guide/'} is stored" in crawl.run("tse", "why", folder / "guide/index.html")
    crawl.run("tse", "ban", folder / "index.html", folder / "plain.html")
    assert len(crawl.search("Welcome or Plain or Guide")) == 1
    crawl(folder)  # the bans hold for the files under their other URLs too
    assert names(crawl.urls(), folder) == {"guide/index.html", *paths[2:4]}


def test_a_second_crawl_reads_only_what_changed_and_drops_what_was_deleted(share, crawl, tmp_path):
    unwanted = {"bad.docx": "x", "draft.html": page("Draft", head='<meta name="robots" content="noindex">')}
    folder = share(notes(12) | unwanted)
    crawl(folder, prepare=log_reads)
    assert len(take_reads(tmp_path)) == 14
    assert "12 unchanged" in crawl(prepare=log_reads)
    assert not take_reads(tmp_path)

    before = (folder / "notes/1.txt").stat()
    share({"notes/1.txt": "Note wordX", "new.txt": "Fresh", "bad.docx": docx("Mended")})
    os.utime(folder / "notes/1.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "notes/2.txt").unlink()
    assert "2 added, 1 changed, 10 unchanged, 1 removed" in crawl(prepare=log_reads)
    assert take_reads(tmp_path) == {"notes/1.txt", "new.txt", "bad.docx"}
    assert (len(crawl.search("wordX")), crawl.search("word2")) == (1, [])

    (folder / "notes").rename(folder / "moved")
    crawl()
    assert {name.partition("/")[0] for name in names(crawl.urls(), folder)} == {
        "moved",
        "new.txt",
        "bad.docx",
    }


def test_a_share_that_is_not_mounted_loses_nothing(share, crawl):
    folder = share(notes(12) | {"top.txt": "Top"})
    crawl(folder)
    shutil.rmtree(folder / "notes")
    assert "Held back" in crawl(status=1)
    (folder / "top.txt").unlink()
    assert "has no files" in crawl(status=1)
    folder.rmdir()
    assert "could not be listed" in crawl(status=1)
    assert len(crawl.urls()) == 13
    share({"top.txt": "Top"})
    crawl("--confirm-removals")
    assert names(crawl.urls(), folder) == {"top.txt"}


def test_nothing_on_the_web_makes_a_crawl_read_a_file(share, serve_site, crawl, tmp_path):
    folder = share({"a.txt": "Wanted", ".hidden.txt": "secret"})
    (secret := tmp_path / "secret.txt").write_text("secret")
    url, hidden = secret.as_uri(), (folder / ".hidden.txt").as_uri()
    head = f'<link rel="canonical" href="{url}"><meta http-equiv="refresh" content="0; url={url}">'
    site = serve_site(
        {
            "/robots.txt": Response(f"Sitemap: {url}\nSitemap: /map.xml", content_type="text/plain"),
            "/map.xml": Response(f"<urlset><url><loc>{url}</loc></url></urlset>", content_type="text/xml"),
            "/": page("Front", url, hidden, "/to", "/base", "/files/%2e%2e%2fsecret.txt", head=head),
            "/to": redirect(url),
            "/base": page("Base", "secret.txt", head=f'<base href="{tmp_path.as_uri()}/">'),
        }
    )
    crawl(site.url, folder, "--base-url", site / "files/", prepare=log_reads)
    assert take_reads(tmp_path) == {"a.txt"}
    assert crawl.paths() == {"/", "/base", "/files/a.txt"}
    assert crawl.why(url) is crawl.why(hidden) is None


def test_a_link_that_is_made_after_the_walk_is_not_followed(share, tmp_path):
    root = share({"a/b.txt": "inside", "c.txt": "inside"})
    folder = Folder(f"{root.as_uri()}/", "", tmp_path / "data")
    assert [entry.name for entry in folder.walk()] == ["c.txt", "a/b.txt"]
    (root / "a").rename(tmp_path / "a")
    (root / "a").symlink_to(tmp_path / "a")
    (root / "c.txt").unlink()
    (root / "c.txt").symlink_to(tmp_path / "a/b.txt")
    for name in ("a/b.txt", "c.txt"):
        with pytest.raises(UnreadableError):
            folder.read(name, 0)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.binary(min_size=1) | st.text("%?#;\\ |:=é", min_size=1).map(str.encode), min_size=1, max_size=3
    )
)
def test_every_name_has_a_canonical_url_that_leads_back_to_it(parts):
    name = "/".join("x" + os.fsdecode(part).replace("/", "") for part in parts)
    for base_url, normalise in (("", stored_url), ("https://site.test/a/", canonical)):
        folder = Folder("file:///srv/share/", base_url, Path("data"))
        url = folder.url_of(name)
        assert (normalise(url), folder.name_of(url)) == (url, name)


def test_files_can_be_banned_exported_imported_and_forgotten_by_their_paths(share, crawl, tmp_path):
    folder = share({"a b.docx": docx("Apple"), "hr/pay.txt": "Apple pay", "c.html": page("C", "a b.docx")})
    crawl(folder)
    crawl.run("tse", "ban", "share/hr")
    assert names(crawl.search("apple"), folder) == {"a%20b.docx"}
    crawl.run("tse", "ban", "--remove", (folder / "hr").as_uri())
    for form in ("jsonl", "warc"):
        crawl.run("tse", "export", "--format", form, f"out.{form}")
        crawl.run("tse", "import", f"out.{form}", "--data", form)
        hits = json.loads(crawl.start("tse", "search", "apple", "--json", "--data", form).wait().out)["hits"]
        assert names((hit["url"] for hit in hits), folder) == {"a%20b.docx", "hr/pay.txt"}
    shutil.rmtree(folder)
    crawl.run("tse", "forget", "share/hr")
    assert names(crawl.urls(), folder) == {"a%20b.docx", "c.html"}
    assert "0 left" in crawl.run("tse", "forget", folder)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["./missing"], 1, "is not a folder"),
        (["./share/a.txt"], 1, "name the folder that holds it"),
        (["share", "--base-url", "example.org"], 2, "takes an address"),
        (["http://localhost:1/", "--base-url", "https://example.org"], 2, "the address of one folder"),
        (["share", "--data", "share"], 2, "inside the data directory"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_made(share, crawl, arguments, status, message):
    folder = share({"a.txt": "A"})
    assert message in crawl.run("tse", "crawl", *arguments, status=status)
    assert not crawl.data.exists()
    assert [path.name for path in folder.iterdir()] == ["a.txt"]


def test_local_shards_crawl_and_refresh_a_folder(share, crawl, serve_site):
    home, base = page("Home", "guide"), "https://example.org/"
    left_out = dict.fromkeys(["robots.txt", "404.html", "$RECYCLE.BIN/old.txt"], "Not wanted")
    folder = share({"index.html": home, "guide/index.html": page("Guide"), **notes(8), **left_out})
    on_ray = ("--shards", 2, "--ray", serve_site({}).url.split("/")[2])
    assert "cannot be crawled with --ray" in crawl.run("tse", "crawl", "share", *on_ray, status=2)
    crawl.run("tse", "crawl", "share", "--base-url", base, "--shards", 2)
    assert crawl.search("guide")[0] == f"{base}guide/"
    assert crawl.search("wanted") == []

    (folder / "notes/0.txt").unlink()
    share({"notes/1.txt": "Rewritten"})
    assert "1 changed, 8 unchanged, 1 removed" in crawl.run("tse", "crawl")
    assert crawl.search("rewritten OR word0") == [f"{base}notes/1.txt"]
    assert f"{base}notes/1.txt is stored" in crawl.run("tse", "why", "share/notes/1.txt")


def die_halfway():
    """Notes the id of a worker's process first."""
    submit = pool.ExtractionPool._submit

    async def dying(self, worker, *job, **options):
        if self.documents_in_workers >= 60:
            Path("worker").write_text(str(worker._child._process.pid))
            os.kill(os.getpid(), signal.SIGKILL)
        return await submit(self, worker, *job, **options)

    pool.ExtractionPool._submit = dying


def test_a_killed_crawl_leaves_no_worker_and_the_next_reads_only_the_rest(share, crawl, tmp_path):
    folder = share({f"{number}.docx": docx(f"word{number}") for number in range(120)})
    crawl.run("tse", "crawl", folder, prepare=die_halfway, status=-signal.SIGKILL)
    crawl(prepare=log_reads)
    assert len(crawl.urls()) == 120
    assert 0 < len(take_reads(tmp_path)) < 120
    worker = Path("/proc", (tmp_path / "worker").read_text(), "cmdline")
    assert not worker.exists() or not worker.read_bytes()


def test_files_that_a_server_labels_vaguely_are_found_by_name_and_other_downloads_stop(serve_site, crawl):
    binary, named = (
        "application/octet-stream",
        {"Content-Disposition": 'attachment; filename="Q3_budget.docx"'},
    )
    site = serve_site(
        {
            "/": page("Front", "/get?id=1", "/7f3a", "/firmware"),
            "/get?id=1": Response(
                docx("One", title="Figures"), content_type="application/zip", headers=named
            ),
            "/7f3a": Response(docx("Two"), content_type=binary),
            # It promises far more than it sends, so waiting for the body would fail.
            "/firmware": Response(b"\x7fELF", content_type=binary, headers={"Content-Length": 900_000}),
        }
    )
    crawl(site.url)
    assert crawl.search("budget") == [site / "get?id=1"]
    assert len(crawl.search("filetype:docx")) == 2
    assert crawl.skipped() == {"content-type": 1}
