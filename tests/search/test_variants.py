import pytest

from search import Searcher
from search.analysis.word_lists import LISTED_LANGUAGES, is_real_word, word_list
from tests.search.indexes import found, interpreted, marked, page, ranked, url_of, write

# The page's language, its spelling, and the queries that find it.
SAME_WORD = [
    ("en", "Wi-Fi", ["wifi", "WiFi", "wi fi"]),
    ("en", "log in", ["login", "logins", "log-in"]),
    ("en", "help desk", ["helpdesk", "helpdesks"]),
    ("en", "firewall", ["fire wall", "fire-walls"]),
    ("en", "website", ["web-site", "web site"]),
    ("en", "e-mail", ["email", "emails"]),
    ("en", "end-to-end", ["endtoend"]),
    ("en", "state of the art", ["stateoftheart"]),
    ("en", "max_pool_size", ["maxPoolSize"]),
    ("en", "retryBackoffLimit", ["retry_backoff_limit", "retry backoff limit"]),
    ("en", "S/MIME", ["smime"]),
    ("en", "U.S.A", ["USA"]),
    ("en", "I/O", ["io"]),
    ("en", "Q&A", ["QA"]),
    ("en", "x86_64", ["x8664"]),
    ("en", "PLM-7302", ["PLM7302", "plm 7302"]),
    ("en", "XK4410", ["XK-4410", "xk 4410", "4410"]),
    ("en", "AB-12-CD", ["AB12CD"]),
    ("en", "ISO 27001", ["iso27001"]),
    ("en", "555-0134", ["5550134"]),
    ("en", "v6.14.2", ["6.14.2", "6.14"]),
    ("en", "2.41.7", ["v2.41.7"]),
    ("en", "Python 3.11", ["python3.11"]),
    ("en", "ruby3.2", ["ruby 3.2"]),
    ("en", "SKU", ["SKUs", "skus"]),
    ("en", "GPUs", ["GPU", "gpu"]),
    ("en", "PDFs", ["pdf"]),
    ("en", "SSD", ["SSDs", "ssds"]),
    ("de", "Urlaubsantrag", ["Antrag", "Anträge", "Urlaub", "Urlaubs-Antrag"]),
    ("de", "Krankenversicherungskarte", ["Versicherung", "Karte"]),
    ("de", "Überstundenplan", ["Plan", "Stunden"]),
    ("de", "Abrechnung der Reise", ["Reiseabrechnung"]),
    ("nl", "verlofaanvraag", ["aanvraag", "verlof"]),
    ("sv", "semesteransökan", ["ansökan"]),
    ("sv", "tjänstebilen", ["bil"]),
    ("da", "ferieansøgning", ["ansøgning", "ferie"]),
    ("nb", "reiseregning", ["regning"]),
    ("fi", "lomahakemus", ["hakemus", "loma"]),
    ("hu", "szabadságkérelem", ["kérelem"]),
    ("he", "ובבית", ["בית", "הבית"]),
    ("he", "חופשה", ["החופשה", "לחופשה"]),
    ("ar", "وبالمدرسة", ["مدرسة", "المدرسة"]),
    ("ar", "للموظف", ["موظف", "والموظف"]),
    ("fr", "école", ["l'école", "d’école"]),
    ("it", "azienda", ["dell'azienda", "un'azienda"]),
    ("tr", "Ankara", ["Ankara'da"]),
]
OTHER_WORD = [
    ("en", "the rapist", "therapist"),
    ("en", "notable", "no table"),
    ("en", "3.11", "311"),
    ("en", "vitamin", "vitamin e"),
    ("en", "plane", "plan e"),
    ("en", "models", "model-s"),
    ("en", "311", "3.11"),
    ("en", "v1.2", "v12"),
    ("en", "I'd", "id"),
    ("en", "HTTP", "HTTPS"),
    ("en", "DNS", "DN"),
    ("en", "news", "new"),
    ("en", "important", "port"),
    ("de", "Apparat", "Rat"),
    ("de", "Preis", "Eis"),
    ("de", "Planet", "Plan"),
]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """A searcher for each language, and for all of them together."""
    pages = [page(text, f"zz {text} qq", language=language) for language, text, _ in SAME_WORD]
    groups = {each.language: [other for other in pages if other.language == each.language] for each in pages}
    return {
        name: Searcher(write(tmp_path_factory.mktemp(name), group))
        for name, group in (groups | {"all": pages}).items()
    }


@pytest.mark.parametrize(("language", "text", "queries"), SAME_WORD)
def test_a_word_is_found_and_marked_however_it_is_joined(sites, language, text, queries):
    for searcher in (sites[language], sites["all"]):
        for query in queries:
            results = searcher.search(query)
            assert (query, results.corrected, results.relaxed) == (query, None, False)
            assert text in ranked(results), query
            marks = marked(results.hits[ranked(results).index(text)])
            assert marks and all(mark in text for mark in marks), query
            assert searcher.highlight(text, query), query
            assert searcher.facets(query).pages == results.total


@pytest.mark.parametrize(("language", "text", "query"), OTHER_WORD)
def test_another_word_is_no_variant(searcher_of, language, text, query):
    typed = page("typed", f"zz {query} qq", language=language)
    searcher = searcher_of(typed, page("other", f"zz {text} qq", language=language))
    assert found(searcher, query, match="auto") == {"typed"}


def test_the_typed_spelling_comes_first_and_hides_no_other(searcher_of):
    searcher = searcher_of(typed="Ask the helpdesk now", split="Ask the help desk", apart="Help with a desk")
    with interpreted():
        assert ranked(searcher.search("helpdesk"))[:2] == ["typed", "split"]
    assert searcher.search("helpdesk").total == 2
    assert found(searcher, "help desk", match="auto") == {"typed", "split", "apart"}


def test_a_joined_spelling_outranks_a_page_with_only_one_of_the_words(searcher_of):
    searcher = searcher_of(joined="Tell the helpdesk", other="The helpdesk is shut", part="Buy a desk")
    results = searcher.search("help desk", explain=True)
    assert (sorted(ranked(results)), results.relaxed) == (["joined", "other"], False)
    assert all(hit.explanation["close together"] > 0 for hit in results.hits)


def test_phrases_exclusions_and_the_plain_options_get_no_variants(searcher_of):
    searcher = searcher_of(joined="guest wifi", split="guest Wi-Fi")
    assert found(searcher, '"wifi"', match="auto") == {"joined"}
    assert found(searcher, "guest -wifi", match="auto") == {"split"}
    assert found(searcher, "wifi") == found(searcher, "wifi", match="auto", rank="bm25") == {"joined"}


def test_a_real_word_is_not_replaced_but_a_near_one_is_suggested(searcher_of):
    searcher = searcher_of(a="Take action on the printer", b="A long-team plan")
    results = searcher.search("vacation")
    assert (results.corrected, results.suggestion) == (None, "action")
    results = searcher.search("printr auction")
    assert (results.corrected, results.suggestion) == ("printer auction", "printer action")
    assert searcher.search("long-term").corrected is None
    assert searcher.search("vacation", correct=False).suggestion is None
    assert searcher.search("action").suggestion is None
    assert searcher_of(a="Is that the end").search("what is the").suggestion is None


def test_a_real_word_of_the_pages_language_is_not_replaced(searcher_of):
    searcher = searcher_of(page("a", "Die Küche ist offen", language="de"))
    assert (searcher.search("Kirche").corrected, searcher.search("Küste").corrected) == (None, None)
    assert (searcher.search("Kühe").corrected, searcher.search("Kühe").suggestion) == (None, "Küche")


def test_corrections_and_completions_are_spelt_as_the_pages_spell_them(searcher_of):
    german = page("a", "Die Prüfung der Größe", language="de")
    searcher = searcher_of(german, b="Walnuts go with PostgreSQL and with Kubernetes")
    corrected = [
        searcher.search(query).corrected for query in ("Prüfng", "postgrsql", "kuberntes", "walnnuts")
    ]
    assert corrected == ["Prüfung", "PostgreSQL", "Kubernetes", "walnuts"]
    assert (searcher.suggest("Grö"), searcher.suggest("Prüfung gro")) == (["Größe"], ["Prüfung Größe"])


def test_the_rest_of_the_query_chooses_between_corrections(searcher_of):
    searcher = searcher_of(a="a locking clause", b="looking good", c="looking fine")
    assert searcher.search("lokking clause").corrected == "locking clause"
    assert searcher.search("lokking").corrected == "looking"


def test_a_likely_slip_beats_a_more_common_word(searcher_of):
    searcher = searcher_of(a="a union", b="once upon", c="upon it")
    assert searcher.search("uion").corrected == "union"


@pytest.mark.parametrize("language", sorted(LISTED_LANGUAGES))
def test_the_word_lists_are_laid_out_as_expected(language):
    words = [line[1:].partition(b'": ')[0].decode() for line in word_list(language).splitlines()[1:-1]]
    sample = [word for word in (*words[::997], words[-1]) if word.islower() or word == word.upper()]
    assert len(sample) > 10 and all(is_real_word(word, [language]) for word in sample)
    assert not is_real_word("qzqzq", [language])


def test_a_word_that_many_pages_have_keeps_its_variants(searcher_of):
    common = [page(str(n), f"wifi login GPU helpdesk {n}") for n in range(25)]
    searcher = searcher_of(*common, other="Wi-Fi, log in, GPUs, help desks and a desk")
    for query in ("wifi", "login", "GPU", "helpdesk"):
        assert "other" in found(searcher, query, match="auto"), query


def test_a_member_is_found_on_the_page_of_its_class(searcher_of):
    searcher = searcher_of(
        page("String", [("", "Class String", "Text."), ("trim()", "trim", "Cuts space.")], "String"),
        page("uses", "Uses of String.trim and others", "Uses of String"),
        *(page(str(number), "Another class") for number in range(9)),
    )
    results = searcher.search("String.trim")
    assert (results.hits[0].link, results.total, results.relaxed) == (url_of("String#trim()"), 2, False)
