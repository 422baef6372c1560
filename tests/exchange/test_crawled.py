from tests.loopback import Response, page
from tests.pdf_files import lines, pdf


def test_a_crawl_of_n_pages_exports_as_n_numbered_files(serve_site, start_command, collection, tmp_path):
    names = [f"/{number}" for number in range(30)]
    site = serve_site({"/": page("home", *names)} | {name: page(f"page {name}") for name in names})
    crawl = start_command("tse", "crawl", site.url, "--delay", 0, "--max-pages", 20).wait()
    assert crawl.status == 0, crawl.err
    exported = collection.export("pages", tmp_path / "out")
    assert {path.name for path in exported.iterdir()} == {"pages.tsv", *map(str, range(1, 21))}


def test_a_bad_pdf_costs_a_crawl_only_itself(serve_site, start_command, collection):
    def file(body):
        return Response(body, content_type="application/pdf")

    good = pdf(lines("Cover"), lines("bees dance"))
    site = serve_site(
        {
            "/": page("home", "/bad.pdf", "/good.pdf"),
            "/bad.pdf": file(good[:100]),
            "/good.pdf": file(good),
            "/next.html": page("linked from the PDF"),
        }
    )
    crawl = start_command("tse", "crawl", site.url, "--delay", 0).wait()
    assert (crawl.status, "1 damaged" in crawl.out + crawl.err) == (0, True)
    assert set(collection.pages()) == {site.url, site / "good.pdf", site / "next.html"}
    assert [hit.link for hit in collection.search("dance")] == [site / "good.pdf#page=2"]
