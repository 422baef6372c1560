"""The reader of Microsoft Office, OpenDocument, RTF and EPUB files."""

from tse_spider.extract.readers.office.reader import read

__all__ = ["read"]
