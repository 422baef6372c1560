"""The storage of Scrapy's HTTP cache, which is used only with HTTPCACHE_ENABLED."""

from scrapy import Request, Spider
from scrapy.extensions.httpcache import FilesystemCacheStorage
from scrapy.http import Response


class SecretlessCacheStorage(FilesystemCacheStorage):
    """Writes no header of a request. A response to a password is not kept, since it may repeat it."""

    def store_response(self, spider: Spider, request: Request, response: Response) -> None:
        if b"Authorization" not in request.headers:
            super().store_response(spider, request.replace(headers={}), response)
