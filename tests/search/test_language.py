import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search import Searcher
from search.errors import QueryError
from tests.search.indexes import fetched, found, interpreted, marked, page, ranked, write
from tests.search.oracle import SEEDED

# The page's language and text, queries that find it, and queries that must not.
SPELLINGS = [
    ("fr", "Un étudiant à Noël", ["etudiant", "ÉTUDIANT", "e\u0301tudiants", "noel"], []),
    ("fr", unicodedata.normalize("NFD", "L'élève du cœur"), ["élève", "eleve", "coeur", "l’élève"], []),
    ("fr", "Les données installées", ["donnée", "installer", "installé"], []),
    ("de", "Die Straße und die Häuser", ["STRASSE", "straßen", "Haus", "hauser"], []),
    ("es", "La configuración de los niños", ["configuraciones", "configuracion", "niño"], []),
    ("pt", "A configuração dos pacotes", ["configurações", "configuracao", "pacote"], []),
    ("it", "Le attività installate", ["attivita", "installare"], []),
    ("sv", "Flickorna på ön", ["flicka", "ön"], []),
    ("pl", "Łódź i żółw", ["lodz", "ŻÓŁW"], []),
    ("tr", "İstanbul ırmak kitapları", ["istanbul", "IRMAK", "kitap"], []),
    ("vi", "Tiếng Việt đẹp", ["tieng viet", "dep"], []),
    ("el", "Ο δρόμος της Αθήνας", ["ΔΡΟΜΟΣ", "δρομοι", "αθηνα"], []),
    ("ru", "Ёлка и новые книги мой", ["елка", "КНИГА", "новый"], []),
    ("en", "ﬁle Ｆｕｌｌ x² Ⅷ", ["file", "full", "x2", "viii"], []),
    (
        "en",
        "hy\u00adphen\u00adation zero\u200bwidth no\u00a0break",
        ["hyphenation", "width", "break"],
        ["hy"],
    ),
    ("en", "The user’s guide isn't running", ["user's guide", "isn’t", "runs", "users"], []),
    ("ja", "私は東京に住んでいます。", ["東京", "住んで", "東京に"], ["京東", "京都"]),
    (
        "ja",
        "Debianパッケージをｲﾝｽﾄｰﾙする",
        ["debian", "パッケージ", "インストール", "Debianパッケージ"],
        ["バッケージ"],
    ),
    ("ja", unicodedata.normalize("NFD", "ガイドを読む"), ["ガイド", "ｶﾞｲﾄﾞ"], ["カイト"]),
    ("zh", "我们在北京大学学习，很好", ["北京", "大学", "北京 学习", "北京，学习", "好"], ["北大"]),
    (
        "ko",
        "서울에서 패키지를 설치합니다",
        ["서울", "패키지", unicodedata.normalize("NFD", "설치")],
        ["울서"],
    ),
    ("th", "ฉันรักภาษาไทยและน้ำ", ["ภาษาไทย", "รัก", "น้ำ"], ["ริก"]),
    ("ar", "قَرَأَ الطالبُ الكـــتاب", ["الكتاب", "كتاب", "قرأ", "الطالب"], []),
    ("fa", "كتاب‌ها را می‌خوانم", ["کتاب‌ها", "ميخوانم"], []),
    ("he", "שָׁלוֹם \u200fעולם\u200e בית־ספר", ["שלום", "עולם", "ספר"], []),
    ("hi", "हिन्दी की किताबें पढ़ना।", ["हिन्दी", "किताब", "प\u095dना"], ["ह", "कातिब"]),
    ("ta", "தமிழ் மொழி", ["தமிழ்"], ["தம"]),
    ("en", "MyClass.doSomething() and max_pool_size", ["doSomething", "pool size", "max_pool_size"], []),
    ("en", "MyClass.doSomething()", ["dosomething", "something", "myclass", "MyClass.doSomething()"], []),
    ("en", "An HTMLParser for sqlite3 in utf8", ["parser", "html", "sqlite", "sqlite3", "UTF8"], ["sqlite4"]),
    ("en", "Call os.path.join or __init__", ["os.path.join", "path.join", "join", "__init__"], ["os.join"]),
    ("en", "Use std::vector<int> with --no-color", ["std::vector", "--no-color", "no-color", "int"], []),
    ("en", "Python 3.11.2 at 10.0.0.1", ["3.11", "3.11.2", "10.0.0.1", "python 3"], ["3.2", "3.1", "11.3"]),
    ("en", "Mail ada@example.org about e-mail", ["ada@example.org", "example.org", "e-mail"], []),
    ("en", f"digest {'0a' * 64} end", ["0a" * 64], ["0a" * 63 + "0b"]),
]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    pages = [page(str(at), text, language=language) for at, (language, text, *_) in enumerate(SPELLINGS)]
    return Searcher(write(tmp_path_factory.mktemp("mixed"), pages))


@pytest.mark.parametrize(
    ("name", "query"), [(str(at), query) for at, row in enumerate(SPELLINGS) for query in row[2]]
)
def test_a_word_is_found_and_marked_however_it_is_spelled(mixed, name, query):
    results = mixed.search(query, match="all")
    assert name in ranked(results)
    assert marked(results.hits[ranked(results).index(name)])


@pytest.mark.parametrize(
    ("name", "query"), [(str(at), query) for at, row in enumerate(SPELLINGS) for query in row[3]]
)
def test_a_different_word_is_not_found(mixed, name, query):
    assert name not in found(mixed, query)


def test_each_page_is_stemmed_by_its_own_language(searcher_of):
    searcher = searcher_of(
        page("en", "they cater", language="en"),
        page("de", "die Katzen und der Kater", language="de"),
        page("cats", "two cats", language="en"),
        page("unknown", "running cats"),
    )
    assert found(searcher, "cat") == {"cats", "unknown"}
    assert found(searcher, "cater") == {"en"}
    assert found(searcher, "katze") == {"de"}
    assert found(searcher, "katze or run") == {"de", "unknown"}
    assert found(searcher, "-katze -cat") == {"en"}


@pytest.mark.parametrize(
    "markup",
    [
        "<dl><dt>Foo</dt><dd>Bar</dd></dl>",
        "<ul><li>Foo</li><li>Bar</li></ul>",
        "<table><tr><th>Foo</th><td>Bar</td></tr></table>",
        "<p>Foo<br>Bar</p>",
        "<div>Foo</div>Bar",
        "<h2>Foo</h2>Bar",
        "<details><summary>Foo</summary>Bar</details>",
        "<p>Foo <b>B</b><i>ar</i></p>",
    ],
)
def test_block_tags_split_words_and_inline_tags_do_not(searcher_of, markup):
    searcher = searcher_of(fetched("a", markup.lower()))
    assert found(searcher, "bar") == found(searcher, "foo") == {"a"}
    assert found(searcher, "foobar") == set()


@pytest.mark.parametrize("query", ["C++", "C#", "C", "c++ language", "F#", "g++"])
def test_a_name_with_symbols_finds_its_own_page_first(searcher_of, query):
    names = ["C++", "C", "C#", "F#", "F", "G++", "G"]
    searcher = searcher_of(*(page(str(at), f"The {name} language.", name) for at, name in enumerate(names)))
    assert searcher.search(query).hits[0].title == query.split()[0].upper()


@pytest.mark.parametrize("query", ["max_pool_size", "os.path.join", "--no-color", "std::vector", "__init__"])
def test_a_whole_identifier_beats_its_words(searcher_of, query):
    words = "".join(each if each.isalpha() else " " for each in query)
    searcher = searcher_of(whole=f"See {query} here", apart=f"See {words} here", other="nothing")
    assert ranked(searcher.search(query))[0] == "whole"


def test_numbers_and_single_letters_are_words(searcher_of):
    searcher = searcher_of(three="system 3", four="system 4", a="plan A", b="plan B")
    assert ranked(searcher.search("system 3")) == ["three"]
    assert ranked(searcher.search("plan a")) == ["a"]


def test_no_word_is_unsearchable(searcher_of):
    searcher = searcher_of(hamlet="to be or not to be", other="be good to me", keyword="and")
    assert ranked(searcher.search('"to be"')) == ["hamlet"]
    for query in ("or", "OR", "not", "be or", "or be", '"or"', "to be or not to be"):
        assert ranked(searcher.search(query))[0] == "hamlet"
    assert ranked(searcher.search("and")) == ["keyword"]


@settings(SEEDED, max_examples=12)
@given(
    st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from(" aB1_.-+#"), max_size=30), min_size=30)
)
def test_any_text_is_stored_whole_and_found_by_quoting_it(tmp_path_factory, texts):
    texts = ["".join(each for each in text if each not in '"“”„«»＂「」') for text in texts]
    pages = [page(str(at), f"start {text} end", text) for at, text in enumerate(texts)]
    searcher = Searcher(write(tmp_path_factory.mktemp("any"), pages))
    for document in pages:
        assert searcher.page(document.url) == document
        try:
            results = searcher.search(f'"{document.title}"', 1000, fold=False)
        except QueryError:
            assert not any(each.isalnum() and each not in "ﾞﾟ" for each in document.title)  # two marks
            continue
        assert document.url in [hit.url for hit in results.hits if hit.marks]
        with interpreted():
            assert searcher.search(f'"{document.title}"').total == results.total
