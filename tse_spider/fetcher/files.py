"""Reads a folder's file as a response. It passes no downloader middleware or handler, so nothing is sent."""

from email.utils import formatdate

from scrapy.http import Response

from tse_spider.extract import UnreadableError
from tse_spider.fetcher.errors import RefusedError
from tse_spider.fetcher.fetch_item import FileFetch

FILES_AT_ONCE = 32  # enough to keep the extraction workers busy

_LAST_DATE = 2**35  # seconds; some file systems give times that no calendar holds


def file_response(fetch: FileFetch, max_bytes: int) -> Response:
    try:
        file, media_type = fetch.frontier.read(fetch.visit, max_bytes)
    except UnreadableError as error:
        raise RefusedError(error.reason, str(error)) from error
    modified = formatdate(min(max(file.modified, 0), _LAST_DATE), usegmt=True)
    headers = {"Content-Type": media_type, "ETag": file.version, "Last-Modified": modified}
    return Response(fetch.url, headers=headers, body=file.body)
