"""A site's profile, and how it changes a page."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from search.document import Document
from tse_spider.items import PageItem
from tse_spider.profiles.excerpts import Excerpts
from tse_spider.profiles.template import Template
from tse_spider.profiles.titles import Titles
from tse_spider.profiles.versions import Versions
from tse_spider.store import Store
from tse_spider.store.site_profiles import profile_name

Page = TypeVar("Page", Document, PageItem)


class SiteProfile(msgspec.Struct, frozen=True):
    template: Template = Template()
    titles: Titles = Titles()
    versions: Versions = Versions()
    excerpts: Excerpts = Excerpts()

    @classmethod
    def read(cls, store: Store, site: str) -> "SiteProfile":
        """A damaged profile reads as an empty one, until its site next changes."""
        packed = store.profiles.get(site)
        return msgspec.msgpack.decode(packed, type=cls) if packed else cls()

    def save(self, store: Store, site: str) -> None:
        packed = msgspec.msgpack.encode(self, order="deterministic")
        store.profiles.put(site, None if self == SiteProfile() else packed)

    def applied_to(self, page: Page, **fields: Any) -> Page:
        """The page without its site's template and name, and with these other fields."""
        if page.filetype != "html":
            return replace(page, **fields)
        sections = page.sections if page.has_chosen_text else self.template.removed_from(page.sections)
        headings = (each.heading for each in sections if each.heading not in self.template.lines)
        return replace(
            page,
            title=self.titles.own_title(page.title, filter(None, headings)),
            sections=list(sections),
            boilerplate=self.template.own_boilerplate(page.boilerplate),
            **fields,
        )

    def for_index(self, document: Document) -> Document:
        group, is_current = self.versions.group_of(document.url)
        signs = max(document.listing_signs, int(self.excerpts.includes(document.title)))
        return self.applied_to(
            document, version_group=group, is_current_version=is_current, listing_signs=signs
        )

    def changes_to(self, other: "SiteProfile") -> Callable[[Document], bool]:
        """A test of whether the other profile gives the index something else for a document."""
        own, others = self.template, other.template
        lines = (own.lines ^ others.lines) | (own.boilerplate ^ others.boilerplate)
        differs_only_in_lines = msgspec.structs.replace(self, template=others) == other

        def is_changed(document: Document) -> bool:
            texts = [document.boilerplate, *(f"{each.heading}\n{each.text}" for each in document.sections)]
            if differs_only_in_lines and lines.isdisjoint("\n".join(texts).split("\n")):
                return False
            return self.for_index(document) != other.for_index(document)

        return is_changed


class ProfileReader:
    """Reads each site's profile once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._profiles: dict[str, SiteProfile] = {}

    def for_index(self, document: Document) -> Document:
        return self._of(document.url, document.private_site).for_index(document)

    def for_export(self, item: PageItem) -> PageItem:
        return self._of(item.url, self._store.profiles.private_site_of(item.url)).applied_to(item)

    def _of(self, url: str, private_site: str) -> SiteProfile:
        if (site := profile_name(url, private_site)) not in self._profiles:
            self._profiles[site] = SiteProfile.read(self._store, site)
        return self._profiles[site]
