"""The Scrapy project's settings. docs/scrapy.md explains those that are TSE's own."""

from importlib.util import find_spec

from tse_spider import options

BOT_NAME = "tse"
SPIDER_MODULES = ["tse_spider.spiders"]
COMMANDS_MODULE = "tse_spider.commands"

# The default of every crawl option, such as TSE_SCOPE and DOWNLOAD_DELAY. Assign one below to change it.
globals().update({option.setting: option.default for option in options.OPTIONS})
TSE_DATA = None  # else $TSE_DATA, else data
DEPTH_LIMIT = 500
TSE_PROGRESS = False

# Politeness. The scheduler enforces all of it, for robots.txt, retries and redirects too.
AUTOTHROTTLE_ENABLED = True
AUTOTHROTTLE_MAX_DELAY = 30.0
USER_AGENT = None  # tse/VERSION; the contact is added either way
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

# Limits.
DOWNLOAD_MAXSIZE = 32 * 1024 * 1024  # before and after decompression
DOWNLOAD_WARNSIZE = 0
DOWNLOAD_TIMEOUT = 30
CONCURRENT_REQUESTS = 256  # over all hosts; enough that slow ones do not hold up the rest
RESPONSE_MAX_ACTIVE_SIZE = 0  # the gate bounds the responses in hand
REACTOR_THREADPOOL_MAXSIZE = 32

# Safety.
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"  # Scrapy's default knows no IPv6
DOWNLOAD_HANDLERS = {
    "http": "tse_spider.fetcher.download.PoliteDownloadHandler",
    "https": "tse_spider.fetcher.download.PoliteDownloadHandler",
    **dict.fromkeys(("data", "file", "ftp", "s3")),
}

# Components. A pipeline of your own fits before, between or after these.
ITEM_PIPELINES = {
    "tse_spider.pipelines.FingerprintPipeline": 300,
    "tse_spider.pipelines.SavingPipeline": 600,
    "tse_spider.pipelines.IndexingPipeline": 900,
}
SCHEDULER = "tse_spider.scheduler.FrontierScheduler"
DOWNLOADER_MIDDLEWARES = {
    "tse_spider.middlewares.HostCookiesMiddleware": 700,
    "tse_spider.middlewares.IdentityMiddleware": 710,
    "tse_spider.middlewares.UnwantedBodyMiddleware": 720,
    "tse_spider.middlewares.ProxyMiddleware": 740,
    "tse_spider.middlewares.AddressGuardMiddleware": 990,
}
EXTENSIONS = {
    "tse_spider.extensions.HostThrottle": 0,
    "tse_spider.extensions.Checkpoints": 0,
    "tse_spider.extensions.Progress": 0,
}

# The stock components that stay. The frontier does the work of the others, and would be bypassed by them.
DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
}

ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else None
WARN_ON_GENERATOR_RETURN_VALUE = False
FEED_EXPORT_ENCODING = "utf-8"
LOG_LEVEL = "INFO"
LOG_VERSIONS: list[str] = []
