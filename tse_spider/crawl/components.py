"""Chooses Scrapy's components for a crawl of the frontier. Other spiders keep the usual ones."""

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings, default_settings

from search.errors import UsageError
from tse_spider import settings as project_settings

_OWN = {
    "SCHEDULER": "tse_spider.scheduler.FrontierScheduler",
    "DOWNLOADER": "tse_spider.scheduler.FrontierDownloader",
}
# The stock components that stay, each with the setting that turns it on. The frontier replaces the others.
_STOCK = {
    "HttpAuthMiddleware": "HTTPAUTH_USER",
    "HttpCompressionMiddleware": "COMPRESSION_ENABLED",
    "HttpProxyMiddleware": "HTTPPROXY_ENABLED",
    "DownloaderStats": "DOWNLOADER_STATS",
    "HttpCacheMiddleware": "HTTPCACHE_ENABLED",
    "CoreStats": "",
    "CloseSpider": "",
    "FeedExporter": "",
    "LogStats": "LOGSTATS_INTERVAL",
    "MemoryUsage": "MEMUSAGE_ENABLED",
    "MemoryDebugger": "MEMDEBUG_ENABLED",
    "TelnetConsole": "TELNETCONSOLE_ENABLED",
    "RemoteControl": "REMOTE_CONTROL_ENABLED",
}
# Settings that only the replaced components read, by the start of their names, and what the crawl does.
_FIXED = {
    (
        "SCHEDULER",
        "DUPEFILTER_",
        "DEPTH_PRIORITY",
        "DEPTH_STATS",
    ): "the frontier orders requests; see TSE_ORDER",
    ("RETRY_HTTP_CODES", "RETRY_EXCEPTIONS", "RETRY_PRIORITY", "RETRY_GIVE_UP"): "see RETRY_TIMES",
    ("REDIRECT_HTTP_CODES", "REDIRECT_PRIORITY", "METAREFRESH_"): "a redirect joins the frontier as a link",
    ("HTTPERROR_",): "error pages are never stored",
    ("ROBOTSTXT_PARSER",): "robots.txt is read by RFC 9309",
    ("REFERRER_", "STICKY_META_KEYS"): "requests are made from the frontier, not from a response",
}
_ALWAYS_OFF = (
    "RANDOMIZE_DOWNLOAD_DELAY",
    "DOWNLOAD_DELAY_JITTER",
    "AUTOTHROTTLE_START_DELAY",
    "CONCURRENT_REQUESTS_PER_IP",
    "REFERER_ENABLED",
    "COOKIES_DEBUG",
    "JSONVALIDATION_ENABLED",
)


class _Password(str):
    """Scrapy logs the repr of every setting that was changed."""

    def __repr__(self) -> str:
        return "<hidden>"


def refuse_unsupported(settings: BaseSettings) -> None:
    """Raise for a setting that a crawl would ignore."""
    for name in map(str, settings):
        value = str(settings[name]) if settings.getpriority(name) else None
        if name in _ALWAYS_OFF and value and value.lower() not in ("0", "0.0", "false"):
            raise UsageError(f"the spider tse does not support {name}; it is always off")
        if value is not None and value != str(getattr(default_settings, name, None)):
            for prefixes, reason in _FIXED.items():
                if name.startswith(prefixes):
                    raise UsageError(f"the spider tse does not support {name}: {reason}")
    for name in ("DOWNLOADER", "ITEM_PROCESSOR"):
        if settings.getpriority(name):
            raise UsageError(f"the spider tse does not support {name}: it has its own")


def use_pipelines(settings: BaseSettings) -> None:
    """Call before the settings are frozen. Components given with -s join TSE's instead of replacing them."""
    if password := settings["HTTPAUTH_PASS"]:
        settings.set("HTTPAUTH_PASS", _Password(password), settings.getpriority("HTTPAUTH_PASS") or 0)
    settings.set("ITEM_PROCESSOR", "tse_spider.pipelines.AtomicItemProcessor", "spider")
    for kind in ("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS"):
        for component, priority in getattr(project_settings, kind).items():
            settings[kind].setdefault(component, priority)
        stock = settings[f"{kind}_BASE"]
        for path in list(stock):
            switch = _STOCK.get(str(path).rpartition(".")[2])
            if switch is None or (switch and not settings[switch]):
                del stock[path]


def has_user_item_code(crawler: Crawler) -> bool:
    """Whether a user's spider, spider middleware or pipeline can change an item before it is stored."""
    kinds = ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES")
    names = [crawler.spidercls.__module__, *(name for kind in kinds for name in crawler.settings[kind])]
    return not all(str(name).startswith("tse_spider.") for name in names)


def use_frontier(settings: BaseSettings) -> None:
    if not settings.getbool("TWISTED_REACTOR_ENABLED"):
        raise UsageError("the spider tse does not support TWISTED_REACTOR_ENABLED=0")
    settings.setdict(_OWN, "spider")
    if not settings.getpriority("HTTPCACHE_STORAGE"):
        settings.set("HTTPCACHE_STORAGE", "tse_spider.fetcher.http_cache.SecretlessCacheStorage", "spider")
    settings.set("DOWNLOAD_HANDLERS_BASE", project_settings.DOWNLOAD_HANDLERS, "spider")  # no file: or ftp:
