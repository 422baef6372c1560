import json
import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

import pytest

from tests.loopback import Response, hub, page, redirect

PASSWORD = "c0rrect/horse&battery"
TOKEN = "Zm9vYmFy/0123456789+abcdef"
FORM = """<title>Sign in</title><form action="/search"><input name="q"></form>
    <form method="post" action="{action}"><input type="hidden" name="csrf" value="{csrf}">
    <input name="user"><input type="password" name="pass"><button name="go" value="1">Go</button></form>"""
PAGES = {"/", *(f"/p{number}" for number in range(8))}


class Application:
    """Pages behind a form with a hidden token. A session ends after `lifetime` pages."""

    def __init__(self, serve_site, lifetime=1000, wall="redirect"):
        self.site = serve_site({"/login": self.login, "*": self.guarded})
        self.pages = hub(8)
        self.lifetime, self.wall, self.action = lifetime, wall, "/login"
        self.sessions, self.issued = {}, []
        self.flags = ("--login", self.site / "login", "--login-field", "user=ann")

    @property
    def attempts(self):
        return sum(hit.body is not None for hit in self.site.hits)

    def login(self, hit):
        if hit.body is not None:
            sent = dict(parse_qsl(hit.body.decode()))
            if sent == {"csrf": cookie(hit, "csrf"), "user": "ann", "pass": PASSWORD, "go": "1"}:
                self.issued.append(session := secrets.token_hex(12) + "a1")
                self.sessions[session] = self.lifetime
                return redirect("/welcome", 302, Set_Cookie=f"session={session}; Path=/; HttpOnly")
        csrf = secrets.token_hex(8)
        return Response(FORM.format(action=self.action, csrf=csrf), headers={"Set-Cookie": f"csrf={csrf}"})

    def guarded(self, hit):
        session = cookie(hit, "session")
        if self.sessions.get(session, 0) <= 0:
            return {
                "redirect": redirect(f"/login?next={hit.path}", 302),
                "clearing": redirect("/login", 302, Set_Cookie="session=; Max-Age=0; Path=/"),
                "form": FORM.format(action="/login", csrf=""),
                "401": Response(status=401),
                "script": "<script>window.location.href = '/login';</script>",
            }[self.wall]
        self.sessions[session] -= hit.path in self.pages
        reply = self.pages.get(hit.path, Response(status=404))
        return f"{reply}<script>session = '{session}'</script>" if isinstance(reply, str) else reply


def cookie(hit, name):
    morsel = SimpleCookie(hit.headers["Cookie"] or "").get(name)
    return morsel and morsel.value


def assert_nowhere(crawl, said, *values):
    crawl.run("tse", "export", "--format", "warc", crawl.data.parent / "all.warc")
    files = [crawl.data.parent / "all.warc", *(file for file in crawl.data.rglob("*") if file.is_file())]
    everything = said.encode() + b"".join(file.read_bytes() for file in files)
    assert [value for value in values if value.encode() in everything] == []


def test_a_login_is_remembered_without_its_password_and_keeps_the_delay(serve_site, crawl):
    app = Application(serve_site)
    environment = {"WIKI_PASSWORD": PASSWORD}
    flags = (*app.flags, "--login-field", "pass=${WIKI_PASSWORD}", "--delay", 0.03)
    said = crawl(app.site.url, *flags, "-s", "LOG_LEVEL=DEBUG", environment=environment)
    assert crawl.paths() == PAGES
    assert app.attempts == 1
    assert min(app.site.gaps) >= 0.03

    app.pages["/p1"] = page("rewritten")
    said += crawl(environment=environment)
    assert crawl.search("rewritten") == [app.site / "p1"]
    assert "WIKI_PASSWORD is not set" in crawl(status=2)
    assert_nowhere(crawl, said, PASSWORD, "c0rrect", *app.issued)


@pytest.mark.parametrize("wall", ["redirect", "clearing", "form", "401", "script"])
def test_a_login_that_expires_in_mid_crawl_costs_no_page(serve_site, crawl, wall):
    app = Application(serve_site, lifetime=4, wall=wall)
    crawl(app.site.url, *app.flags, "--login-field", f"pass={PASSWORD}")
    assert crawl.paths() == PAGES
    assert len(crawl.search("about")) == len(PAGES)


def test_a_login_that_fails_is_tried_once_and_says_why(serve_site, crawl):
    app, elsewhere = Application(serve_site), serve_site({})
    crawl(app.site.url, *app.flags, "--login-field", f"pass={PASSWORD}")
    assert "needs --login-field again" in crawl(status=1)

    said = crawl(app.site.url, *app.flags, "--login-field", "pass=wr0ng-one", status=1)
    assert said.count("\n") == 1
    assert "the login failed" in said
    assert "showed its form again" in said
    said = crawl(app.site.url, *app.flags, "--login-field", f"password={PASSWORD}", status=1)
    assert "no field 'password'; its fields are user, pass" in said
    app.action = elsewhere.url
    assert "go only to the origin" in crawl(app.site.url, *app.flags, "--login-field", "pass=x", status=1)
    assert (app.attempts, elsewhere.hits, crawl.paths()) == (2, [], PAGES)


def test_a_login_in_two_steps_is_followed_and_an_error_page_is_a_refusal(serve_site, crawl):
    app, passwords = Application(serve_site, lifetime=6), []

    def login(hit):
        sent = dict(parse_qsl((hit.body or b"").decode()))
        if "pass" not in sent:
            field = "type=password name=pass" if sent == {"user": "ann"} else "name=user"
            return f"<form method=post><input {field}></form>"
        passwords.append(sent["pass"])
        if sent["pass"] != PASSWORD:
            return "<p>That was wrong. <a href=/login>Try again</a>"
        return "<meta http-equiv=refresh content='0; url=/finish?token=a1b2c3d4'>"

    def enter(_):
        app.sessions[session := secrets.token_hex(12)] = app.lifetime
        return redirect("/welcome", 302, Set_Cookie=f"session={session}")

    app.site.routes |= {"/login": login, "/finish?token=a1b2c3d4": enter}
    said = crawl(app.site.url, *app.flags, "--login-field", "pass=wr0ng-one", status=1)
    assert "did not sign in" in said
    assert (passwords, crawl.paths()) == (["wr0ng-one"], set())
    crawl(app.site.url, *app.flags, "--login-field", f"pass={PASSWORD}")
    assert crawl.paths() == PAGES


def test_pages_that_the_user_may_not_read_do_not_cause_a_login_each(serve_site, crawl):
    app = Application(serve_site)
    app.pages |= {f"/p{number}": Response(status=403) for number in range(1, 8)}
    crawl(app.site.url, *app.flags, "--login-field", f"pass={PASSWORD}", "--delay", 0.001)
    assert crawl.paths() == {"/", "/p0"}
    assert app.attempts == 3


def test_a_cookies_file_is_read_at_each_crawl_and_goes_to_its_own_host(serve_site, crawl, tmp_path):
    app = Application(serve_site)
    for session in ("first0session", "second0session"):
        app.sessions = {session: 1000}
        lines = [
            f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t{session}",
            "b.test\tTRUE\t/\tFALSE\t0\tb\t1",
        ]
        (tmp_path / "cookies.txt").write_text("\n".join(lines))
        said = crawl() if crawl.data.exists() else crawl(app.site.url, "--cookies", "cookies.txt")
        assert app.site.hits[-1].headers["Cookie"] == f"session={session}"
    assert crawl.paths() == PAGES
    assert_nowhere(crawl, said, "0session")


def test_a_response_that_clears_the_cookie_costs_no_page_and_is_not_asked_for_again(serve_site, crawl):
    app = Application(serve_site)
    app.sessions["abc123abc123"] = 1000
    app.pages["/p0"] = redirect("/", 302, Set_Cookie="session=deleted; Expires=Thu, 01 Jan 1970 00:00:01 GMT")
    for _ in range(2):
        crawl(app.site.url, "--header", "Cookie: session=abc123abc123", "--delay", 0.001)
    assert crawl.paths() == PAGES - {"/p0"}
    assert app.site.paths.count("/p0") == 1
    assert "cleared the cookie" in crawl.why(app.site / "p0").detail


def test_a_secret_that_a_site_echoes_is_stored_nowhere(serve_site, crawl):
    part = "9f8e7d6c5b4a39281706"
    quoted = TOKEN.replace("/", "%2F").replace("+", "%2B")
    front = page(f"for {TOKEN}", f"/a?k={quoted}", "/hop", "/odd", text=f"{json.dumps(part)} in darkness")
    site = serve_site(
        {
            "/": Response(front, headers={"X-Token": TOKEN}),
            "/hop": redirect(f"/b/{part}"),
            "/odd": Response("odd", content_type=f"x/{part}"),
        }
    )
    flags = (
        "--header",
        "Authorization: Bearer ${TOKEN}",
        "--header",
        "Cookie: theme=darkness; u=${USER_COOKIE}",
    )
    environment = {"TOKEN": TOKEN, "USER_COOKIE": f"ann%7C1800000000%7C{part}"}
    said = crawl(site.url, *flags, "-s", "LOG_LEVEL=DEBUG", environment=environment)
    site.hits.clear()
    said += crawl(environment=environment) + crawl.run("tse", "report")
    assert site.hits[-1].headers["Authorization"] == f"Bearer {TOKEN}"
    assert crawl.search("darkness") == [site.url]
    assert_nowhere(crawl, said, TOKEN, quoted, "Zm9vYmFy", part)


def test_an_accept_header_is_remembered_and_is_no_login(serve_site, crawl):
    site = serve_site({"/": page("front", "/admin/"), "/admin/": page("administration")})
    crawl(site.url, "--header", "Accept: text/html")
    assert crawl.paths() == {"/", "/admin/"}
    site.hits.clear()
    crawl()
    assert {hit.headers["Accept"] for hit in site.hits} == {"text/html"}
    crawl.run("tse", "export", "--format", "warc", "all.warc")
    assert b"Content-Type: text/html" in (crawl.data.parent / "all.warc").read_bytes()
