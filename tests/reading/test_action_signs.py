import pytest

from tse_spider.extract import extract
from tse_spider.extract.actions import Certainty, link_signs, url_sign

SITE = "http://site.test"

CLEAR = """
    /logout /logout/ /accounts/logout/ /users/sign_out /user/logout?token=Zx81kq /app/logout.php
    /Account/LogOff
    /abmelden /konto/ausloggen /deconnexion /cerrar-sesion /%E9%80%80%E5%87%BA /index.php?logout /?do=logout
    /wp-login.php?action=logout&_wpnonce=1a2b3c4d5e /ucp.php?mode=logout /?_task=logout /logout.action
    /index.php?route=/logout /login/logout.php?sesskey=Ab3dE6gH9j /index.php?title=X&action=edit
    /doku.php?id=start&do=edit&rev=0 /index.php?title=X&action=markpatrolled /wiki/Foo?action=watch
    /post.php?post=7&action=trash /posts/7/delete /posts/delete/7 /node/7/edit /issues/7/watch /t/7/upvote
    /blog/delete.php?id=3 /delete_user.php?id=3 /secure/DeleteIssue!default.jspa?id=10 /vote?id=7&how=up
    /shop/?add-to-cart=12 /cart/add?id=12 /cart/?remove_item=ab12 /viewtopic.php?t=1&watch=topic
    /index.php?mark=forums /notifications/mark-all-read /beitrag/7/loeschen /articulos/7/eliminar
    /index.php?aktion=l%C3%B6schen /x.php?op=deletepost /x?atl_token=B2-XY
    /course/view.php?id=2&sesskey=abcdef
    /x?0123456789abcdef0123456789abcdef=1 /?setlang=de /set_language?to=de /watchers/watch?object_id=3
    /docs/page?action=delete /delete.html?id=3 /account/delete
    /cart/clear /checkout/cart/add/uenc/aHR0/product/7/ /?q=user/logout /index.php?route=checkout/cart/add
    /index.php?route=/sql&sql_query=DROP+TABLE+t /?mylogout= /cart/change?line=1&quantity=0
"""
DOUBTFUL = """
    /myapp/logout /logout.html /wp-admin/ /wp-admin/post-new.php /admin/users/ /shop/administrator/index.php
    /projects/x/wiki/Foo/edit /posts/hello/delete /issues/7/close /account/delete-account
    /lang/de /?lang=de /theme/dark /x?token=Zx81kq7Lp /index.php?page=logout /edit/Some_page /vote/12
    /index.php?title=Special:UserLogout /wiki/Special:UserLogout /index.php?action=sync /api/delete_all
    /-/profile/two_factor_auth /user/settings/keys /notifications/7 /currency/switch/currency/EUR /delete.php
    /doku.php?id=start&do=admin
"""
ARTICLES = """
    / /docs/logout /docs/logout/ /docs/auth/logout /help/account/delete /sql-delete.html /language/delete.html
    /wiki/Delete_account /wiki/Logout /wiki/Help/Delete /wiki/delete /blog/delete-a-branch /2024/05/logout/
    /how-to-log-out /how-to-delete-your-account/ /remove-stains /reset-your-password/ /kb/leave/ /hr/leave
    /doku.php?id=start /doku.php?id=it:logout /index.php?title=Delete_account /index.php?title=Logout /?p=12
    /index.php?title=X&action=history /doku.php?id=start&do=index /list?start=20 /changeset?new=3&old=2
    /search?q=delete /tag/delete/ /category/admin/ /author/admin/ /docs/admin/users /admin-guide/index.html
    /admin/setup.html /editorial/ /deleted-scenes /catalog-outlet /blog-outline /watch?v=abc /news/new
    /archive/2024/ /archive/2024/05/ /install/linux /report.pdf?token=Zx81kq7Lp /list?pageToken=Zx81kq7Lp
    /display/IT/Delete+account /repo/blob/main/logout.js /docs/logout?highlight=x /about?lang=de /issues/7
    /commit?hash=ab12cd34ef56 /questions/123/delete-a-git-branch /products/12/reviews /docs/2/install
    /index.php?action=view&id=3 /releases/7/download /ticket/7?replyto=3 /users/7 /reports/7 /report/7
    /ops/rollback/ /build/7 /author/admin/page/2/ /sql/sql_delete.asp /manual/en/function.unlink.php
    /disable-the-firewall.aspx /wissen/ /spaces/IT/pages/123/Delete /browse/DEL-12 /sales/enablement
    /remove_bg/issues/7 /docs/settings /search?q=a/b
"""


@pytest.mark.parametrize(
    ("paths", "expected"), [(CLEAR, Certainty.CLEAR), (DOUBTFUL, Certainty.DOUBTFUL), (ARTICLES, None)]
)
def test_a_url_alone_tells_actions_from_articles_about_them(paths, expected):
    found = {path: url_sign(SITE + path) for path in paths.split()}
    assert {path: sign for path, sign in found.items() if (sign and sign.certainty) != expected} == {}


def signs_in(markup, path="/app/things"):
    links = extract(SITE + path, markup.encode(), "text/html; charset=utf-8").links
    return [(each.sign.certainty, each.is_about_url) for each in link_signs(SITE + path, links)]


@pytest.mark.parametrize(
    ("markup", "certainty"),
    [
        ('<a href="/x/7/zap" data-method="post">Zap</a>', Certainty.CLEAR),
        ('<a href="/x/7/zap.html" data-turbo-method="DELETE">Zap</a>', Certainty.CLEAR),
        ('<a href="/x?7" data-confirm="Oletko varma?">Tee</a>', Certainty.CLEAR),
        ('<a href="/x?7" onclick="return confirm(\'?\')">Tee</a>', Certainty.CLEAR),
        ('<a href="/x?7" onclick="document.forms.x.submit()">Tee</a>', Certainty.CLEAR),
        ('<a href="/x?7" hx-delete="/x?7">Tee</a>', Certainty.CLEAR),
        ('<a href="/issues/7/close">Close</a>', Certainty.CLEAR),
        ('<a href="/s/9">Se déconnecter</a>', Certainty.DOUBTFUL),
        ('<a href="/s/9">ログアウト</a>', Certainty.DOUBTFUL),
        ('<a href="/s/9">Выйти</a>', Certainty.DOUBTFUL),
        ('<a href="/s/9">Log out (admin)</a>', Certainty.DOUBTFUL),
        ('<a href="/x?7">Löschen</a>', Certainty.DOUBTFUL),
        ('<a href="/x?n=7">Mark as read</a>', Certainty.DOUBTFUL),
        ('<a href="/x?n=7">Delete this post</a>', Certainty.DOUBTFUL),
        ('<a href="/x?7"><i class="fa fa-trash"></i></a>', Certainty.DOUBTFUL),
        ('<a href="/x?7" class="ajax requireConfirm">Tee</a>', Certainty.CLEAR),
        ('<a href="/wiki/destroy" class="icon icon-del">Delete</a>', Certainty.DOUBTFUL),
        ('<a href="/issues/new">New issue</a>', Certainty.DOUBTFUL),
        ('<a href="/s/9" class="logout">Hwyl</a>', Certainty.DOUBTFUL),
        ('<a href="?locale=fr">Français</a>', Certainty.DOUBTFUL),
        ('<div id="user-menu"><a href="/docs/logout">Log out</a></div>', Certainty.DOUBTFUL),
        (
            f'<nav><a href="/wiki/logout">Log out</a></nav><main>{"Some text. " * 50}</main>',
            Certainty.DOUBTFUL,
        ),
        ('<a href="/tips/logout">How to log out</a>', Certainty.ARTICLE),
    ],
)
def test_markup_and_text_show_an_action_whose_url_does_not(markup, certainty):
    assert signs_in(markup) == [(certainty, True)]


@pytest.mark.parametrize(
    "markup",
    [
        '<nav><a href="/docs/logout">Logout</a></nav>',
        '<a href="sql-delete.html">DELETE</a>',
        '<a href="/wiki/Delete_account">Delete account</a>',
        '<a href="/node/12">How to log out</a>',
        '<a href="/node/12">Delete a branch</a>',
        '<a href="/?p=12">Remove stains</a>',
        '<a href="/doku.php?id=logout">logout</a>',
        '<a href="/things/7">Cancel</a>',
        '<a href="/ops/rollback">Rollback</a>',
        '<a href="/admin/about.php">About this site</a>',
        '<a href="/things/7" data-method="get">Seven</a>',
        '<a href="/things/7" data-turbo-confirm="false" onclick="track()">Seven</a>',
    ],
)
def test_a_link_to_an_article_shows_no_action(markup):
    assert signs_in(markup) == []


@pytest.mark.parametrize(
    "markup",
    [
        '<a href="/posts/7" data-method="delete">Destroy</a>',
        '<a href="/posts/a" data-method="delete">Destroy</a> <a href="/posts/a">Show</a>',
        '<a href="/app/" data-confirm="Discard it?">Back</a>',
        '<a href="http://other.test/page" data-confirm="Leave this site?">Elsewhere</a>',
    ],
)
def test_a_button_that_borrows_the_url_of_a_page_does_not_condemn_the_page(markup):
    assert signs_in(markup) == [(Certainty.CLEAR, False)]
