"""`tse index --model`: a sentence model follows the collection through crawls, kills and forgetting."""

import shutil

import pytest

from search import Searcher
from search.embedding.loading import model_named
from search.embedding.sentence_model import SentenceModel
from search.errors import DamagedIndexError
from search.index.check import check_index
from search.index.model_vectors import open_model_vectors
from search.index.writing import model_vectors_writer
from search.index.writing.model_vectors_writer import ModelVectorsWriter
from tests.loopback import page
from tests.onnx_models import write_model
from tests.search import indexes

pytest.importorskip("onnxruntime")


def titles(data, query):
    return [hit.title for hit in Searcher(data).search(query, correct=False).hits]


def embedded(data):
    return sum(len(vectors.digests) for vectors in open_model_vectors(data / "index", {}).values())


@pytest.mark.parametrize("shards", [(), ("--shards", 2)])
def test_the_model_is_remembered_and_embeds_only_what_changed(shards, serve_site, start_command, tmp_path):
    def tse(*arguments):
        finished = start_command("tse", *arguments).wait()
        assert finished.status == 0, finished.err
        return finished.err

    data, model = tmp_path / "data", write_model(tmp_path / "model")
    site = serve_site({"/": page("Home", "/a", text="Welcome"), "/a": page("A", text="quince jam")})
    tse("crawl", site.url, "--delay", 0, *shards)
    assert titles(data, "membrillo") == []
    assert "Embedded 2 pages" in tse("index", "--model", "model")
    assert titles(data, "membrillo") == ["A"]

    site.routes |= {"/": page("Home", "/a", "/b", text="Welcome"), "/b": page("B", text="damson jam")}
    tse("crawl")
    assert titles(data, "ciruela") == ["B"]
    assert "Embedded 0 pages" in tse("index", "--model", model)

    tse("forget", site / "a")
    assert titles(data, "membrillo") == []
    assert sum(embedded(index.parent) for index in data.rglob("index")) == 2
    tse("index", "--model", "none")
    assert not list(data.rglob("MODEL_*"))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("empty", "needs tokenizer.json"), ("broken", "cannot be loaded"), ("./x", "neither")],
)
def test_a_bad_model_is_refused_and_not_remembered(typed, cause, start_command, tmp_path):
    (tmp_path / "empty").mkdir()
    (write_model(tmp_path / "broken") / "model.onnx").write_text("no model")
    (tmp_path / "pages.jsonl").write_text('{"url": "https://a.test/", "title": "A", "text": "quince"}')
    start_command("tse", "import", "pages.jsonl").wait()
    finished = start_command("tse", "index", "--model", typed).wait()
    assert finished.status and cause in finished.err and "Traceback" not in finished.err
    assert start_command("tse", "index").wait().status == 0


@pytest.fixture
def fruit(tmp_path):
    pages = [indexes.page(name, name, name) for name in ("quince", "damson", "walnut", "medlar")]
    return indexes.write(tmp_path / "data", pages), SentenceModel(str(write_model(tmp_path / "model")))


def test_embedding_resumes_and_a_running_searcher_sees_each_step(fruit, monkeypatch):
    data, model = fruit
    monkeypatch.setattr(model_vectors_writer, "SAVE_EVERY", -1)
    searcher, steps = Searcher(data), ModelVectorsWriter(data / "index").embed_missing(model)
    assert next(steps) == (1, 4)
    assert [searcher.search(query).total for query in ("membrillo", "nuez", "walnut")] == [1, 0, 1]
    steps.close()
    assert [*ModelVectorsWriter(data / "index").embed_missing(model)][-1] == (3, 3)
    assert searcher.search("nuez").total == 1 and embedded(data) == 4


def test_a_damaged_file_is_named_by_the_check_and_made_again(fruit):
    data, model = fruit
    list(ModelVectorsWriter(data / "index").embed_missing(model))
    next(data.glob("index/MODEL_*")).write_bytes(b"damaged")
    assert titles(data, "quince") == ["quince"]
    with pytest.raises(DamagedIndexError, match="MODEL_"):
        check_index(data / "index")
    list(ModelVectorsWriter(data / "index").embed_missing(model))
    assert check_index(data / "index") and titles(data, "membrillo") == ["quince"]


def test_a_directory_without_the_model_is_searched_beside_one_with_it(fruit, tmp_path):
    data, model = fruit
    list(ModelVectorsWriter(data / "index").embed_missing(model))
    other = indexes.write(tmp_path / "other", [indexes.page("b", "How to store a car", "garage")])
    assert titles([other, data], "membrillo") == ["quince"]
    assert titles([other, data], "automobile") == ["garage"]


@pytest.mark.parametrize("change", [shutil.rmtree, lambda folder: write_model(folder, seed=1)])
def test_searches_go_on_if_the_model_is_gone_or_changed(fruit, change, tmp_path, capsys):
    data, model = fruit
    list(ModelVectorsWriter(data / "index").embed_missing(model))
    change(tmp_path / "model")
    model_named.cache_clear()
    assert titles(data, "where does the walnut grow")[0] == "walnut" and titles(data, "nuez") == []
    assert capsys.readouterr().err.count("searching without the sentence model") == 1
