"""Site profiles: what only the whole of a site shows about its pages.

A stored item depends on its own bytes alone. Its site's profile is applied when it is indexed or exported.
A profile depends only on the pages that are stored, and not on their order, so no 304 or kill changes it.
"""

from tse_spider.profiles.learning import ProfileUpdate, update_profiles
from tse_spider.profiles.profile import ProfileReader

__all__ = ["ProfileReader", "ProfileUpdate", "update_profiles"]
