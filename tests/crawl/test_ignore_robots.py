from tests.loopback import Response, page, text

NOFOLLOW = '<meta name="robots" content="nofollow">'
NOINDEX = '<meta name="robots" content="noindex">'


def test_marks_stop_applying_to_the_seeds_own_site_and_to_no_other(crawl, serve_site):
    other = serve_site(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /closed"),
            "/": page("other", "/closed", "/hidden", "/marked"),
            "/hidden": page("other hidden", head=NOINDEX),
            "/marked": page("other marked", "/behind", head=NOFOLLOW),
            "*": page("unwanted"),
        }
    )
    own = serve_site(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /closed\nDisallow: /open"),
            "/": page("front", "/closed", "/hidden", "/header", "/logout", other / "spam", head=NOFOLLOW),
            "/closed": page("closed", other.url) + '<p>The <a rel="nofollow" href="/rel">quince</a> is ripe.',
            "/hidden": page("hidden", head=NOINDEX),
            "/header": Response(page("header"), headers={"X-Robots-Tag": "none"}),
            "/rel": page("rel"),
        }
    )
    assert "if the site is yours, add --ignore-robots" in crawl(own.url, "--scope", "web")
    assert crawl.urls() == {own.url}

    assert "Nearly empty" not in crawl(own.url, "--scope", "web", "--ignore-robots")
    everything = {own / path for path in ("", "closed", "hidden", "header", "rel")}
    everything |= {other.url, other / "marked"}
    assert crawl.urls() == everything
    assert "/logout" not in own.paths
    assert set(other.paths) == {"/", "/hidden", "/marked"}
    assert "1 page matches" in crawl.run("tse", "search", "rel", "quince")  # by its link text

    crawl.run("tse", "index", "--reparse")
    crawl()
    assert crawl.urls() == everything

    crawl(own.url, "--scope", "web", "--confirm-removals")
    assert crawl.urls().isdisjoint(own / path for path in ("closed", "hidden", "header"))


def test_a_broken_robots_file_does_not_keep_the_owner_out(crawl, serve_site):
    site = serve_site({"/robots.txt": Response(status=500), "/": page("front")})
    crawl(site.url, "--ignore-robots")
    assert crawl.paths() == {"/"}


def test_a_site_that_scripts_leave_empty_is_named(crawl, serve_site):
    site = serve_site({"/": '<title>App</title><div id="app"></div><script src="/app.js"></script>'})
    assert "seems to need JavaScript" in crawl(site.url, "--render", "never")
