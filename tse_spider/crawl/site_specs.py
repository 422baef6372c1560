"""What to crawl: the sites of `tse.toml`, and the seeds that a command names, each with its settings."""

from dataclasses import dataclass, field
from itertools import filterfalse

from search.common.config import Config, SiteConfig, values
from tse_spider.crawl.seeds import seed_url, seeds_in
from tse_spider.options import CrawlOptions, RunOptions
from tse_spider.options.config_file import DEFAULT_REFRESH, refresh_in, settings_in
from tse_spider.options.declaration import options_in
from tse_spider.protocols.file_urls import is_file_url, typed_file_url

Settings = dict[str, object]

_PER_SITE = {
    *(option.setting for option in options_in(CrawlOptions)),
    *(each.setting for each in options_in(RunOptions) if each.name in ("headers", "login_fields", "full")),
    "TSE_CONFIRM_REMOVALS",
    "DEPTH_LIMIT",
}


@dataclass(frozen=True)
class SiteSpec:
    """Seeds that share their options and their schedule."""

    seeds: tuple[str, ...]
    settings: Settings | None = field(repr=False)  # None for those that the data directory remembers
    refresh: float = DEFAULT_REFRESH

    @property
    def name(self) -> str:
        return self.seeds[0]


def configured_sites(config: Config) -> list[SiteSpec]:
    """The file's sites, and those of its `seeds`. A site's settings include those at the top of the file."""
    shared, refresh = settings_in(config.root), refresh_in(config.root)
    specs: dict[str, SiteSpec] = {}
    for site in config.sites:
        if (seed := seed_of(site)) in specs:
            raise site.table.error("url", "this site is in the file twice")
        specs[seed] = SiteSpec((seed,), shared | settings_in(site.table), refresh_in(site.table, refresh))
    listed = config.root.read("seeds", lambda name: seeds_in(config.root.path(values.text(name))), ())
    others = [seed for seed in listed if seed not in specs]
    on_web = tuple(filterfalse(is_file_url, others))
    groups = [*((folder,) for folder in filter(is_file_url, others)), *[on_web] * bool(on_web)]
    return [*specs.values(), *(SiteSpec(seeds, shared, refresh) for seeds in groups)]


def named_sites(config: Config, seeds: list[str]) -> list[SiteSpec]:
    """A seed that is a site of the file has its settings. The others have those at the top of the file."""
    shared, wanted = settings_in(config.root), set(seeds)
    tables = {seed: site.table for site in config.sites if (seed := seed_of(site)) in wanted}
    others = tuple(seed for seed in seeds if seed not in tables)
    specs = [SiteSpec((seed,), shared | settings_in(table)) for seed, table in tables.items()]
    return specs + [SiteSpec(others, shared)] * bool(others)


def run_settings(config: Config, specs: list[SiteSpec]) -> Settings:
    """The settings that hold for a whole process, such as the contact. Sites must agree on them."""
    shared = {name: value for name, value in settings_in(config.root).items() if name not in _PER_SITE}
    own: Settings = {}
    for spec in specs:
        for name, value in (spec.settings or {}).items():
            if name not in _PER_SITE and value != shared.get(name) and own.setdefault(name, value) != value:
                table = next(site.table for site in config.sites if seed_of(site) == spec.name)
                raise table.error(None, f"{name} holds for all sites; give it once, at the top of the file")
    return shared | own


def seed_of(site: SiteConfig) -> str:
    if site.url.startswith("/"):
        return typed_file_url(f"{site.url}/")
    return site.table.read("url", lambda _: seed_url(site.url), "")
