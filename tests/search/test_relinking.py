from search import Searcher
from search.document import LinkSignals
from search.index.commit import open_commit
from search.index.postings import term_at
from search.index.writing import anchors_writer
from tests.search.indexes import page, ranked, write


def links_of(data):
    [part] = open_commit(data / "index")[1]
    return part.links


def test_link_text_is_stemmed_in_the_language_of_the_page_that_it_describes(tmp_path):
    signals = LinkSignals(anchors={"2.1. Häuser": 1})
    write(tmp_path, [page("de", language="de"), page("en"), page("bare")], {"de": signals, "en": signals})
    postings = links_of(tmp_path).postings
    terms = [term_at(postings, term) for term in range(postings.field_starts[-1])]
    assert terms == [b"haus", b"hauser", b"|", b"hauser", b"|"]
    assert list(postings.pages) == [0, 1, 0, 1, 0, 1, 0, 1]


def test_only_what_changed_is_made_again(tmp_path, monkeypatch):
    write(tmp_path, [page("a", "pie"), page("b", "pie")], {"a": LinkSignals(2, {"tart": 1})})
    first = links_of(tmp_path).path
    with monkeypatch.context() as patch:
        patch.delattr(anchors_writer, "Inverter")
        assert links_of(write(tmp_path, [], {"a": LinkSignals(2, {"tart": 1})})).path == first
        assert list(links_of(write(tmp_path, [], {"a": LinkSignals(3, {"tart": 1})})).pageranks) == [3, 1]
    for name in "ba":
        write(tmp_path, [], {name: LinkSignals(1, {"pie": 1})})
        assert ranked(Searcher(tmp_path).search("pie"))[0] == name
