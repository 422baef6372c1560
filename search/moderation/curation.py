"""Bans, adult words, readers and click boosts, as stored in a data directory.

The first three are kept outside the index, so that a rebuild keeps them. The index holds a copy, which is
used only when the index has been moved without the original. Readers come from `tse.toml`, and are stored
so that a site stays private until that file says otherwise.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from search.common.config import Config
from search.common.data_dir import BOOSTS_FILE, INDEX_FOLDER, RULES_FILE, RULES_LOCK_FILE
from search.common.files import identity
from search.common.versioned_json import read_versioned, write_versioned
from search.moderation.bans import BanList
from search.moderation.readers import Readers
from search.moderation.sites import site_key

FORMAT_VERSION = 1


class Curation:
    def __init__(
        self,
        bans: Iterable[str] = (),
        adult_words: Iterable[str] = (),
        click_boosts: Mapping[str, float] | None = None,
        readers: Mapping[str, Sequence[str]] | None = None,
        site_boosts: Mapping[str, float] | None = None,
    ) -> None:
        self.bans = tuple(bans)
        self.adult_words = tuple(adult_words)  # words or phrases, as the owner wrote them
        self.click_boosts = click_boosts or {}  # URL -> 0..1
        self.readers = Readers(readers or {})
        self.site_boosts = site_boosts or {}  # a site's URL -> its factor
        self.groups: frozenset[str] | None = None  # of the visitor who searches; None for the owner
        self._ban_list = BanList(self.bans)

    @classmethod
    def load(cls, data_dir: Path) -> "Curation":
        """Read the rules. A damaged file raises TseError, since going on would show banned pages."""
        rules = _read_rules(data_dir)
        boosts = _read(data_dir / BOOSTS_FILE, boosts=_numbers) or {}
        return cls(rules["bans"], rules["adult_words"], boosts.get("boosts"), rules["readers"])

    @property
    def page_rules(self) -> tuple[tuple[str, ...], dict[str, list[str]]]:
        """The bans and readers. A store must follow them, as they affect duplicates and link signals."""
        return self.bans, self.readers.by_url

    def is_banned(self, url: str) -> bool:
        return self._ban_list.covers(url)


def curation_version(data_dir: Path) -> object:
    """A value that changes whenever `Curation` must be loaded again."""
    return [identity(path) for path in (*_rule_files(data_dir), data_dir / BOOSTS_FILE)]


def publish(data_dir: Path) -> None:
    """Give a new or rebuilt index its copy of the rules."""
    if (data_dir / RULES_FILE).exists():
        with edit_rules(data_dir):
            pass


@contextmanager
def edit_rules(data_dir: Path) -> Iterator[dict[str, Any]]:
    """Yield "bans", "adult_words" and "readers" for editing, and then save them. Takes a lock."""
    from filelock import FileLock

    with FileLock(data_dir / RULES_LOCK_FILE):
        rules = _read_rules(data_dir)
        yield rules
        for path in _rule_files(data_dir):
            if path.parent.is_dir():
                write_versioned(path, FORMAT_VERSION, rules)


def with_readers_of(config: Config, readers: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The file's readers, and the earlier ones that it does not replace. No deleted line opens a site."""
    listed = {site_key(url) for site in config.sites for url in site.addresses}
    given = {
        url: list(site.readers) for site in config.sites if site.readers is not None for url in site.addresses
    }
    replaced, private = set(map(site_key, given)), Readers(readers).restricted()
    return {
        url: list(groups)
        for url, groups in readers.items()
        if site_key(url) not in (replaced if url in private else listed)
    } | given


def remember_readers(data_dir: Path, config: Config) -> None:
    """Store the readers of the file's sites. Nothing is written if they are stored already."""
    if with_readers_of(config, stored := _read_rules(data_dir)["readers"]) != stored:
        data_dir.mkdir(parents=True, exist_ok=True)
        with edit_rules(data_dir) as rules:
            rules["readers"] = with_readers_of(config, rules["readers"])


def save_boosts(data_dir: Path, boosts: Mapping[str, float]) -> None:
    write_versioned(data_dir / BOOSTS_FILE, FORMAT_VERSION, {"boosts": boosts})


def _rule_files(data_dir: Path) -> tuple[Path, Path]:
    return data_dir / RULES_FILE, data_dir / INDEX_FOLDER / RULES_FILE


def _read_rules(data_dir: Path) -> dict[str, Any]:
    for path in _rule_files(data_dir):
        if rules := _read(path, bans=_texts, adult_words=_texts, readers=_groups):
            return rules
    return {"bans": [], "adult_words": [], "readers": {}}


def _read(path: Path, **fields: Callable[[Any], object]) -> dict[str, Any] | None:
    """The named fields of a stored file, or None if there is no such file."""

    def interpret(stored: Any) -> dict[str, Any]:
        return {name: kind(({"readers": {}} | stored)[name]) for name, kind in fields.items()}

    try:
        return read_versioned(path, FORMAT_VERSION, interpret, "restore it, or delete it to go on without it")
    except (FileNotFoundError, NotADirectoryError):
        return None


def _texts(stored: Any) -> list[str]:
    if not (isinstance(stored, list) and all(isinstance(each, str) for each in stored)):
        raise TypeError
    return stored


def _groups(stored: Any) -> dict[str, list[str]]:
    return {url: _texts(groups) for url, groups in dict(stored).items()}


def _numbers(stored: Any) -> dict[str, float]:
    return {url: float(number) for url, number in dict(stored).items()}
