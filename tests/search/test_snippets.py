import pytest

from tests.search.indexes import fetched, interpreted, marked, page, prose, url_of


@pytest.mark.parametrize("words_before", [0, 1, 31, 32, 33, 9000, 70_000])
def test_the_snippet_shows_the_only_match_wherever_it_is(searcher_of, words_before):
    (hit,) = searcher_of(a=f"{prose(words_before)} Nëedles {prose(100)}").search("needle").hits
    assert marked(hit) == ["Nëedles"]
    assert len(hit.snippet) < 400


def test_the_snippet_is_the_passage_with_most_of_the_words(searcher_of):
    text = f"vacuum {prose(100)} freeze {prose(100)} Then vacuum will freeze rows. {prose(100)} vacuum"
    assert marked(searcher_of(a=text).search("freeze vacuum").hits[0]) == ["vacuum", "freeze"]


def test_a_tag_in_a_code_sample_is_shown_as_text(searcher_of):
    searcher = searcher_of(fetched("a", "<p>Write <code>&lt;details&gt;</code> &amp; more"))
    assert searcher.search("details").hits[0].snippet == "Write <details> & more"


@pytest.mark.parametrize(
    ("markup", "fragment"),
    [
        ('<h2 id="usage">Usage</h2><p>needle', "#usage"),
        ('<section id="usage"><h2>Usage</h2><p>needle</section>', "#usage"),
        ('<a name="usage"></a><h2>Usage</h2><p>needle', "#usage"),
        ('<h2 id="usage">The needle</h2><p>text', "#usage"),
        ('<h2 id="é 100%">Usage</h2><p>needle', "#%C3%A9%20100%25"),
    ],
)
def test_a_hit_links_to_the_section_of_its_snippet(searcher_of, markup, fragment):
    body = f'<meta charset=utf-8><h1 id="top">Top</h1><p>{prose(90)}</p>{markup}<h2 id="next">Next</h2><p>end'
    assert searcher_of(fetched("a", body)).search("needle").hits[0].link == url_of("a") + fragment


def test_every_section_can_be_linked_to(searcher_of):
    sections = [(f"s{n}", "Head" * (n % 2), f"{prose(n * 7 % 50)} word{n} " * (n % 5 > 0)) for n in range(40)]
    searcher = searcher_of(page("a", sections))
    for number in (number for number in range(40) if number % 5):
        (hit,) = searcher.search(f"word{number}").hits
        assert (hit.link, marked(hit)) == (url_of(f"a#s{number}"), [f"word{number}"])


def test_a_match_outside_the_body_shows_the_description_or_the_start(searcher_of):
    searcher = searcher_of(
        page("a", "Body text.", "Apple", description="A summary"),
        page("b", "Body text.", "Pear"),
        page("c", [], "Plum"),
        page("d", "* * *", "Fig"),
    )
    snippets = [searcher.search(query).hits[0].snippet for query in ("apple", "pear", "plum", "fig")]
    assert snippets == ["A summary", "Body text.", "", ""]


def test_prefixes_and_phrases_are_marked_and_exclusions_are_not(searcher_of):
    searcher = searcher_of(a="😀 The running cat sat on a catalog")
    assert marked(searcher.search('runni* "cat sat" -"a cat"').hits[0]) == ["running", "cat sat"]
    assert searcher.highlight("😀 Cats ran", "cat -ran") == [(2, 6)]


def test_a_stray_word_at_the_end_of_the_section_before_does_not_take_the_link(searcher_of):
    sections = [("one", "One", f"{prose(40)} an error."), ("two", "Two", "The error: token expected.")]
    (hit,) = searcher_of(page("a", sections)).search("error expected token").hits
    assert (hit.link, hit.snippet) == (url_of("a#two"), "The error: token expected.")


@pytest.mark.parametrize(
    ("text", "query", "marks"),
    [
        ("请先安装软件。", "如何安装软件包", ["安装软件"]),
        ("Set the pool size.", "max_pool_size", ["pool", "size"]),
        ("Error: no such file or directory.", "No such file or directory", ["no such file or directory"]),
    ],
)
def test_a_partial_match_or_a_pasted_message_is_shown_and_marked(searcher_of, text, query, marks):
    (hit,) = searcher_of(page("a", [("one", "", prose(90)), ("two", "", text)])).search(query).hits
    assert (hit.link, hit.snippet, marked(hit)) == (url_of("a#two"), text, marks)


REFERENCE = [
    ("module-json", "json: encoder", "Use json.dumps or json.dump. " * 5),
    ("json.dump", "json.dump(obj, fp)", "Like json.dumps, and json.dumps again."),
    ("json.dumps", "json.dumps(obj)", "Gives text."),
    ("json.Encoder", "class json.Encoder", "An encoder can get and flush."),
    ("json.Encoder.flush", "flush()", "Writes it out."),
    ("json.Decoder.flush", "flush()", "Reads it in."),
    ("json.encoder", "json.encoder()", "Makes one."),
    ("GUC-WORK-MEM", "work_mem (integer)", "A size."),
    ("GUC-OTHER-WORK-MEM", "other_work_mem (integer)", "As work_mem, or work_mem times two."),
    ("billing-faq", "Paying", "Cards only."),
    ("rule", "", "* * *"),
]


@pytest.mark.parametrize(
    ("query", "anchor"),
    [
        *(
            (name, name)
            for name in ("json.dump", "json.dumps", "json.Encoder", "json.encoder", "billing-faq")
        ),
        ("json.dumps()", "json.dumps"),
        ("dumps", "json.dumps"),
        ("json.Decoder.flush", "json.Decoder.flush"),
        ("Decoder.flush", "json.Decoder.flush"),
        ("work_mem", "GUC-WORK-MEM"),
    ],
)
def test_a_name_opens_its_own_section(searcher_of, query, anchor):
    searcher = searcher_of(page("a", REFERENCE, "json"))
    (hit,) = searcher.search(query).hits
    _, heading, text = next(section for section in REFERENCE if section[0] == anchor)
    assert (hit.link, hit.heading) == (url_of(f"a#{anchor}"), heading)
    assert text in hit.snippet
    with interpreted():
        assert searcher.search(query).hits == [hit]


def test_a_hit_lists_up_to_three_further_sections_best_first(searcher_of):
    sections = [(f"s{n}", f"Part {n}", f"{'walnut ' * n} {prose(60)}") for n in range(6)]
    sections += [("s5", "Same anchor", "walnut " * 5), ("main", "Walnut", "Shells.")]
    searcher = searcher_of(page("a", sections), page("b", sections, max_snippet=50))
    hits = {hit.url: hit for hit in searcher.search("walnut", fold=False).hits}
    assert hits[url_of("a")].link == url_of("a#main")
    assert [each.link for each in hits[url_of("a")].sections] == [url_of(f"a#s{n}") for n in (5, 4, 3)]
    assert hits[url_of("a")].as_json()["sections"][1] == {"heading": "Part 4", "link": url_of("a#s4")}
    assert not hits[url_of("b")].sections


def test_every_compound_of_a_word_is_marked(searcher_of):
    words = [f"{first}{second}xbauantrag" for first in "bcdfghj" for second in "aeiouwy"]
    searcher = searcher_of(*(page(word, f"Ein {word}", language="de") for word in words))
    assert sorted(marked(hit)[0] for hit in searcher.search("Antrag", 99).hits) == sorted(words)


@pytest.mark.parametrize("query", ["vacation", "how many vacation days do I get?"])
def test_a_section_is_chosen_by_its_meaning(searcher_of, query):
    sections = [
        ("laptops", "Laptops", "Computers are replaced within ten days."),
        ("leave", "Annual leave", "Staff take paid holidays and time off to travel, five weeks a year."),
    ]
    hit = searcher_of(page("a", sections, "Holidays and leave"), b="Printers").search(query).hits[0]
    assert (hit.link, hit.heading) == (url_of("a#leave"), "Annual leave")
    assert "paid holidays" in hit.snippet


def test_very_many_sections_and_very_long_labels_are_shown_whole(searcher_of):
    many = [(f"s{n}", f"Part {n}", "needle" if n == 2500 else "text") for n in range(3000)]
    searcher = searcher_of(page("a", many), page("b", [("é" * 20_000, "Long", "needle")]))
    assert {(hit.link, hit.heading) for hit in searcher.search("needle").hits} == {
        (url_of("a#s2500"), "Part 2500"),
        (url_of("b#") + "%C3%A9" * 20_000, "Long"),
    }
