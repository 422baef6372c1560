"""Crawl sites and folders into the data directory.

With no seeds, resume or refresh the sites of tse.toml, or else those that the directory remembers.
"""

import argparse
from pathlib import Path
from typing import Any

from search.common.arguments import Parser
from search.errors import UsageError
from search.moderation.curation import remember_readers
from tse_spider.collection import open_collection
from tse_spider.crawl.gc_settings import tune_gc
from tse_spider.crawl.seeds import seeds_in, typed_seed
from tse_spider.crawl.site_specs import configured_sites, named_sites, run_settings
from tse_spider.options import OPTIONS
from tse_spider.options.config_file import cluster_options
from tse_spider.options.declaration import Option

DEFAULT_SEEDS = Path("seeds.txt")


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = Parser("crawl", __doc__)
    parser.add_argument("urls", nargs="*", metavar="URL", help="a page or sitemap to start from, or a folder")
    parser.add_argument("--seeds", type=Path, metavar="FILE", help="a file of seeds, one a line")
    parser.add_data()
    for option in OPTIONS:
        if option.flag:
            parser.add_argument(option.flag, dest=option.setting, **_argument(option))
    parser.add_argument("--shards", type=int, metavar="N", help="share the hosts among N processes")
    parser.add_argument("--ray", metavar="ADDRESS", help="run the shards on this Ray cluster, not only here")
    add_settings(parser)
    return parser.parse_intermixed_args(argv)


def add_settings(parser: Parser) -> None:
    description = "any Scrapy setting; repeatable"
    parser.add_argument("-s", "--set", action="append", default=[], metavar="NAME=VALUE", help=description)


def _argument(option: Option) -> dict[str, Any]:
    if isinstance(option.default, bool):
        return {"action": "store_true", "default": None, "help": option.help}
    if isinstance(option.default, tuple):
        return {"action": "append", "metavar": option.metavar, "help": f"{option.help}; repeatable"}
    return {"metavar": option.metavar, "help": option.help}


def given_settings(arguments: argparse.Namespace) -> dict[str, object]:
    settings: dict[str, object] = {"TSE_DATA": str(arguments.data)}
    for pair in arguments.set:
        name, equals, value = pair.partition("=")
        if not name or not equals:
            raise UsageError("-s takes NAME=VALUE")
        settings[name] = value
    return settings | {
        name: value for name, value in vars(arguments).items() if name.isupper() and value is not None
    }


def named_seeds(arguments: argparse.Namespace, data: Path) -> list[str]:
    urls = [typed_seed(url) for url in arguments.urls]
    is_named = urls or arguments.config.sites or "seeds" in arguments.config.root
    is_first_crawl = not is_named and not open_collection(data).has_store()
    if path := arguments.seeds or (DEFAULT_SEEDS if is_first_crawl and DEFAULT_SEEDS.exists() else None):
        urls += seeds_in(path)
    return list(dict.fromkeys(urls))


def main(argv: list[str]) -> int:
    tune_gc()
    arguments = parse_arguments(argv)
    given = given_settings(arguments)
    data = Path(str(given["TSE_DATA"]))
    config, urls = arguments.config, named_seeds(arguments, data)
    sites = named_sites(config, urls) if urls else configured_sites(config)
    from tse_spider.runner import crawler_process, groups_of, launch

    groups = [group for site in sites for group in groups_of(site, given)]
    settings = run_settings(config, sites) | given
    remember_readers(data, config)
    in_file, has_shards = cluster_options(config.root), open_collection(data).is_sharded
    shards = in_file.shards if arguments.shards is None else arguments.shards
    ray = in_file.ray if arguments.ray is None else arguments.ray
    if has_shards or shards is not None or ray is not None:
        from tse_spider.cluster.crawl.driver import crawl_cluster

        return crawl_cluster(settings, groups, shards, ray, is_new=not has_shards)
    return launch(crawler_process(settings), urls=[], groups=groups)
