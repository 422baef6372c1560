"""A seeded web of many hosts, with all that can cross between shards."""

import random

from tests.loopback import page, redirect, text

WORDS = ["amber", "basalt", "cobalt", "dune", "ember", "fjord", "heath", "jasper", "kelp", "marsh", "onyx"]


def weave(serve_site, hosts, pages, seed=1):
    """Only the first site's front page is needed as a seed. Every site has one and the same /licence."""
    chance = random.Random(seed)
    sites = [serve_site({}, f"127.0.1.{number + 1}") for number in range(hosts)]
    urls = [site / f"p{number}" for number in range(pages) for site in sites]

    def link(url, rel=""):
        return f'<a href="{url}" rel="{rel}">{" ".join(chance.sample(WORDS, 2))}</a> '

    for place in range(len(urls)):
        site, onward = sites[place % hosts], urls[2 * place + 1 : 2 * place + 3]
        words = " ".join(chance.choices(WORDS, k=chance.randint(3, 12)))
        links = "".join(
            map(link, [*onward, chance.choice(urls), site / "licence", chance.choice(sites) / "away"])
        )
        site.routes[f"/p{place // hosts}"] = page(f"page{place}", text=f"common {words} {links}")
    for site, neighbour in zip(sites, [*sites[1:], sites[0]], strict=True):
        site.routes["/robots.txt"] = text("User-agent: *\nDisallow: /private")
        site.routes["/licence"] = page("Licence", text="common terms of use")
        site.routes["/away"] = redirect(neighbour / "landing")
        oddities = (
            link(neighbour / "broken") + link(neighbour / "private") + link(neighbour / "shy", "nofollow")
        )
        site.routes["/landing"] = page(f"Landing {site.url}", text=f"common {oddities}")
    sites[0].routes["/"] = page("Front", urls[0], text="common front")
    return sites
