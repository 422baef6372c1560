"""Reads a crawl's configuration from Scrapy's settings, and validates it before anything is written."""

import uuid
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from search.common.config.values import switch
from search.common.files import replace_durably
from search.common.terminal import default_data
from search.errors import UsageError
from tse_spider import settings as project_settings
from tse_spider.crawl.components import refuse_unsupported
from tse_spider.crawl.seeds import seed_url
from tse_spider.frontier.order import load_order
from tse_spider.options import CrawlOptions, RunOptions, parsers
from tse_spider.options.declaration import options_in


@dataclass(frozen=True, kw_only=True)
class CrawlConfig(RunOptions):
    data: Path
    options: CrawlOptions
    given: dict[str, Any]  # the crawl options that this command names itself
    job_directory: Path | None

    def job(self) -> str:
        """The id of the JOBDIR, which holds nothing else. Empty if there is no JOBDIR."""
        if self.job_directory is None:
            return ""
        path = self.job_directory / "tse-job"
        if not path.exists():
            self.job_directory.mkdir(parents=True, exist_ok=True)
            replace_durably(path, uuid.uuid4().hex.encode())
        return path.read_text()


def read_config(settings: BaseSettings) -> CrawlConfig:
    _check_names(settings)
    refuse_unsupported(settings)
    run, crawl = (
        {each.name: each.read(settings[each.setting]) for each in options_in(table)}
        for table in (RunOptions, CrawlOptions)
    )
    given = [each.name for each in options_in(CrawlOptions) if _is_given(settings, each.setting)]
    if _is_given(settings, "DEPTH_LIMIT"):
        if crawl["depth"] is not None:
            raise UsageError("give --depth or DEPTH_LIMIT, not both")
        given.append("depth")
    if crawl["depth"] is None:
        crawl["depth"] = _read(settings, "DEPTH_LIMIT", parsers.number(int)) or None
    if crawl["login"]:
        crawl["login"] = seed_url(crawl["login"])
    if settings["HTTPAUTH_USER"]:
        crawl["http_auth"] = True
        given.append("http_auth")
    load_order(crawl["order"])
    _check_scrapy_values(settings)
    return CrawlConfig(
        data=Path(settings["TSE_DATA"] or default_data()),
        options=CrawlOptions(**crawl),
        given={name: crawl[name] for name in given},
        job_directory=Path(settings["JOBDIR"]) if settings["JOBDIR"] else None,
        **run,
    )


def _check_names(settings: BaseSettings) -> None:
    """Refuse an unknown TSE_ setting, so that a mistyped limit is not ignored."""
    known = [name for name in vars(project_settings) if name.startswith("TSE_")]
    for name in map(str, settings):
        if name.startswith("TSE_") and name not in known:
            (nearest,) = get_close_matches(name, known, n=1, cutoff=0)
            raise UsageError(f"there is no setting {name}; the nearest is {nearest}")


def _check_scrapy_values(settings: BaseSettings) -> None:
    """Refuse a wrong number or switch now. Scrapy would fail on it later, with a traceback."""
    for name, default in vars(default_settings).items():
        if type(default) in (int, float, bool) and _is_given(settings, name):
            is_switch = isinstance(default, bool) or name.endswith("_ENABLED")
            _read(settings, name, switch if is_switch else parsers.number(float, least=-1))


def _is_given(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["project"]


def _read(settings: BaseSettings, name: str, parse: Any) -> Any:
    try:
        return parse(settings[name])
    except ValueError as error:
        raise UsageError(f"{name} {error}") from None
