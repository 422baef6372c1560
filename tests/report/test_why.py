import json

from tests.loopback import Response, page, redirect, text


def test_why_tells_the_outcome_the_path_and_the_remedy(tse, serve_site):
    site = serve_site(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private/"),
            "/": page("front", "/a", "/a-copy", "/old", "/private/", "/round"),
            "/a": page("same", "/deep"),
            "/a-copy": page("same", "/deep"),
            "/old": redirect("/private/"),
            "/round": redirect("/about"),
            "/about": redirect("/round"),
        }
    )
    tse("crawl", site.url, "--delay", 0, "--depth", 1)
    deep = json.loads(tse("why", site / "deep#part", "--json"))
    assert (deep["outcome"], deep["remedy"]) == ("depth", "a larger --depth")
    assert deep["path"] in ([site.url, site / "a"], [site.url, site / "a-copy"])
    assert sorted(deep["linked_from"]) == [site / "a", site / "a-copy"]
    assert "It is a seed" in tse("why", site.url.removeprefix("http://"))
    assert "stands for 1 duplicate" in tse("why", site / "a")
    assert f"is a duplicate of {site / 'a'}," in tse("why", site / "a-copy")
    assert f"leads to {site / 'private/'}, which is disallowed by robots.txt" in tse("why", site / "old")
    assert "circle" in tse("why", site / "round")
    unseen = tse("why", site / "private/plans/1")
    assert "never seen" in unseen
    assert f"nearest URL that was seen is {site / 'private/'}, which is disallowed" in unseen


def test_why_names_the_ban_and_an_old_copy(tse, serve_site):
    site = serve_site({"/": page("front", "/a", "/b"), "/a": page("a"), "/b": page("b")})
    tse("crawl", site.url, "--delay", 0)
    tse("ban", site / "a")
    site.routes["/b"] = Response(status=400)
    tse("crawl")
    banned = tse("why", site / "a")
    assert "is stored, but banned" in banned and f"To change that: tse ban --remove {site / 'a'}" in banned
    assert "That is an old copy" in tse("why", site / "b")
    report = json.loads(tse("report", "--json"))
    assert (report["pages"], report["banned"]) == (3, 1)
    assert site / "b" in [case["url"] for case in report["old_copies"]["listed"]]


def test_a_wrong_call_gets_one_line(tse):
    assert "is not a URL" in tse("why", "two words", status=2)
    assert "holds no crawl" in tse("why", "example.com", status=1)
