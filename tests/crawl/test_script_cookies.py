"""Which parts of a script's cookie count in the cache's key."""

import random

from tse_spider.rendering.script_cookies import ScriptCookies


def keys_of_page(known, values):
    """Each call of `values` is a load. It gives the value of one cookie at each request."""
    cookies = ScriptCookies(known)
    for _ in range(2):
        cookies.begin_draw(may_reload=True)
        keys = [cookies.key("site", (("name", value),)) for value in values() if not cookies.needs_reload]
        if not cookies.needs_reload:
            return keys
    raise AssertionError("two loads tell what one cookie is")


def test_requests_share_a_key_exactly_if_their_scripts_chose_the_same():
    rng = random.Random(7)
    for layout in [
        "{chosen}",
        "{chosen}.{random}",
        "{chosen}-{random}",
        "{random}_{chosen}",
        "{random}|{chosen}",
        '{{"a":"{chosen}","t":{random}}}',
    ] * 20:
        known, pairs = {}, set()
        for _ in range(8):
            choices = rng.choices(["en", "de", "fr"], k=rng.randint(1, 3))

            def values(layout=layout, choices=choices):
                visitor = rng.getrandbits(64)
                return [layout.format(chosen=each, random=visitor) for each in choices]

            pairs |= set(zip(choices, keys_of_page(known, values), strict=True))
        assert len(pairs) == len({chosen for chosen, _ in pairs}) == len({key for _, key in pairs}), layout
