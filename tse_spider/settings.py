"""The Scrapy project's settings. docs/scrapy.md explains those that are TSE's own."""

from importlib.metadata import version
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
AUTOTHROTTLE_START_DELAY = 0
AUTOTHROTTLE_MAX_DELAY = 30.0
USER_AGENT = f"tse/{version('tse')}"  # a crawl adds the contact
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

# Limits.
DOWNLOAD_MAXSIZE = 32 * 1024 * 1024  # before and after decompression
DOWNLOAD_WARNSIZE = 0
DOWNLOAD_TIMEOUT = 30
CONCURRENT_REQUESTS = 256  # over all hosts; enough that slow ones do not hold up the rest
RESPONSE_MAX_ACTIVE_SIZE = 0  # the host queue already bounds the responses in memory
REACTOR_THREADPOOL_MAXSIZE = 32

# Safety.
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"  # Scrapy's default knows no IPv6
DOWNLOAD_HANDLERS = {
    "http": "tse_spider.fetcher.download.PoliteDownloadHandler",
    "https": "tse_spider.fetcher.download.PoliteDownloadHandler",
}

# Components. They turn themselves off for any other spider; crawl/components.py sets the rest for `tse`.
# A pipeline of your own fits before, between or after these.
ITEM_PIPELINES = {
    "tse_spider.pipelines.FingerprintPipeline": 300,
    "tse_spider.pipelines.SavingPipeline": 600,
    "tse_spider.pipelines.IndexingPipeline": 900,
}
DOWNLOADER_MIDDLEWARES = {
    "tse_spider.middlewares.credentials.CredentialsMiddleware": 580,
    "tse_spider.middlewares.HostCookiesMiddleware": 700,
    "tse_spider.middlewares.IdentityMiddleware": 710,
    "tse_spider.middlewares.UnwantedBodyMiddleware": 720,
    "tse_spider.middlewares.ProxyMiddleware": 740,
    "tse_spider.middlewares.AddressGuardMiddleware": 990,
}
SPIDER_MIDDLEWARES = {"tse_spider.middlewares.ParentMiddleware": 1}
EXTENSIONS = {
    "tse_spider.extensions.HostThrottle": 0,
    "tse_spider.extensions.Checkpoints": 0,
    "tse_spider.extensions.ProgressLine": 0,
    "tse_spider.extensions.ManualServer": 0,
}

ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else None
WARN_ON_GENERATOR_RETURN_VALUE = False
FEED_EXPORT_ENCODING = "utf-8"
LOG_LEVEL = "INFO"
LOG_VERSIONS: list[str] = []
