import pytest

from tests.public_data import public_data  # noqa: F401
from tse_spider.extract import extract


@pytest.fixture(scope="session")
def read():
    def read(markup, url="http://site.test/docs/page.html", content_type="text/html", **options):
        return extract(url, markup.encode() if isinstance(markup, str) else markup, content_type, **options)

    return read


@pytest.fixture(scope="session")
def text_of(read):
    def text_of(markup, **options):
        sections = read(markup, **options).sections
        return "\n".join(part for section in sections for part in (section.heading, section.text) if part)

    return text_of
