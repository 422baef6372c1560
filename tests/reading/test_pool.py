import asyncio
import os
import signal

import pytest

from tests.loopback import page
from tests.office_files import docx
from tests.pdf_files import pdf
from tse_spider.extract import UnreadableError, pool, worker
from tse_spider.extract.content import RawDocument
from tse_spider.extract.pool import ExtractionPool
from tse_spider.extract.registry import read_document


def html(number):
    return RawDocument(
        f"http://site.test/{number}", page(f"Page {number}", "/a", "b").encode(), "text/html", []
    )


def file(name, body):
    return RawDocument(f"http://site.test/{name}", body, "", [])


def run(work, backlog=1_000_000, cores=2):
    async def main():
        extraction = ExtractionPool(lambda: backlog, cores)
        try:
            return await asyncio.wait_for(work(extraction), 60)
        finally:
            extraction.close()

    return asyncio.run(main())


def test_a_large_crawl_gets_the_same_content_from_a_worker_even_if_that_is_killed(monkeypatch):
    monkeypatch.setattr(pool, "LEAST_BUSY_SHARE", 0)
    documents = [html(number) for number in range(30)]
    expected = list(map(read_document, documents))

    async def work(extraction):
        while not extraction.documents_in_workers:
            assert await asyncio.gather(*map(extraction.extract, documents)) == expected
            await asyncio.sleep(0.1)
        pid = extraction._workers[0]._child._process.pid
        os.kill(pid, signal.SIGSTOP)
        pending = asyncio.gather(*map(extraction.extract, documents))
        await asyncio.sleep(0)
        os.kill(pid, signal.SIGKILL)
        assert await pending == expected

    run(work)


@pytest.mark.parametrize(("backlog", "cores", "pause"), [(10, 2, 0), (10**6, 1, 0), (10**6, 2, 0.03)])
def test_no_worker_starts_for_a_small_crawl_one_core_or_a_polite_pace(backlog, cores, pause):
    async def work(extraction):
        for number in range(12):
            await extraction.extract(html(number))
            await asyncio.sleep(pause)
        return list(extraction._workers)

    assert run(work, backlog, cores) == []


def test_a_file_that_ends_its_worker_costs_none_of_those_behind_it(monkeypatch):
    monkeypatch.setattr(worker, "MAX_SECONDS", 1)
    endless = pdf("/X0 Do", forms=[f"/X{level + 1} Do " * 50 for level in range(10)] + ["0 0 1 1 re f"])
    documents = [file("a.docx", docx("a")), file("b.pdf", endless), file("c.docx", docx("c " * 2_000_000))]

    async def work(extraction):
        return await asyncio.gather(*map(extraction.extract, documents), return_exceptions=True)

    first, error, last = run(work, backlog=0)
    assert (first.title, last.title) == ("a", "c")
    assert isinstance(error, UnreadableError)
    assert error.reason == "too-large"
