"""Who may read which site."""

from collections.abc import Iterable, Mapping, Sequence

from search.moderation.sites import DirectoryMap, directory_of, site_key

OWNER = "owner"  # the group that reads everything
EVERYONE = "everyone"
# Any visitor of a server that only this machine can reach. No header can name it, as it holds a comma.
LOCAL = ",local"


def group_names(names: Iterable[str]) -> frozenset[str]:
    """Groups are compared without regard to letter case."""
    return frozenset(name.strip().casefold() for name in names)


class Readers:
    """The groups of the sites whose `readers` are given. Methods take and return a site as its `site_key`."""

    def __init__(self, by_url: Mapping[str, Sequence[str]]) -> None:
        self.by_url = {url: list(groups) for url, groups in by_url.items()}
        # Where two sites cover one directory, a private one wins.
        self._urls = sorted(by_url, key=lambda url: (EVERYONE not in group_names(by_url[url]), url))
        self._groups = {site_key(url): group_names(by_url[url]) for url in self._urls}
        self._directories = DirectoryMap(self.directories())

    def __contains__(self, site: str) -> bool:
        return site in self._groups

    @property
    def sites(self) -> Iterable[str]:
        return self._groups

    def restricted(self) -> dict[str, list[str]]:
        """`by_url` without the sites that everyone may read."""
        return {url: groups for url, groups in self.by_url.items() if not self.admit(site_key(url))}

    def directories(self) -> list[tuple[str, str]]:
        """Each site's directory, with the site."""
        return [(directory_of(url), site_key(url)) for url in self._urls]

    def site_of(self, url: str) -> str | None:
        """The innermost of these sites that covers a URL."""
        return self._directories.innermost(url)

    def admit(self, site: str, groups: frozenset[str] = frozenset()) -> bool:
        """Whether a member of these groups may read one of these sites."""
        return OWNER in groups or not self._groups[site].isdisjoint({EVERYONE, *groups})

    def distinguishing(self, groups: frozenset[str]) -> frozenset[str]:
        """Those of the groups that make a difference. Visitors with the same ones see the same pages."""
        return groups & frozenset([LOCAL]).union(*self._groups.values()) - {EVERYONE}
