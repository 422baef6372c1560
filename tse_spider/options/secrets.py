"""Which values of options are secrets, and how `${NAME}` keeps a secret out of the stored options."""

import re

from search.common.config.table import VARIABLE

Pairs = tuple[tuple[str, str], ...]

_PUBLIC_HEADER = re.compile(
    r"accept(?:-[\w-]+)?|cache-control|pragma|user-agent|from|host|origin|referer|dnt|prefer|content-type"
    r"|sec-(?:fetch|ch|gpc)[\w-]*|upgrade-insecure-requests|x-requested-with|x-forwarded-(?:proto|host)",
    re.IGNORECASE,
)
_PASSWORD_FIELD = re.compile(r"pass|pw|secret|token|otp|key|code|kennwort|(?<![a-z])p(?:in)?$", re.IGNORECASE)
_USER_FIELD = re.compile(r"user|name|mail|login|account|remember|domain|^log$|^u$", re.IGNORECASE)
RANDOM_RUN = re.compile(r"(?<![A-Za-z\d])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{16,}")


def is_public_header(name: str) -> bool:
    """Any header but the standard ones that describe a client may hold a secret."""
    return bool(_PUBLIC_HEADER.fullmatch(name))


def is_secret_field(name: str) -> bool:
    """Any field of a login form may hold a password, unless it is named as the user's."""
    return bool(_PASSWORD_FIELD.search(name)) or not _USER_FIELD.search(name)


def is_template(value: str) -> bool:
    """Whether the value takes its secret from the environment, and has no other written beside it."""
    rest = VARIABLE.sub(" ", value)
    return rest != value and not RANDOM_RUN.search(rest)


def storable_headers(headers: Pairs) -> Pairs:
    return tuple((name, value) for name, value in headers if is_public_header(name) or is_template(value))


def storable_fields(fields: Pairs) -> Pairs:
    """A written value is stored only if its name, or that of a variable's field, shows it is no password."""
    has_password = any(_PASSWORD_FIELD.search(name) and is_template(value) for name, value in fields)
    return tuple(
        (name, value)
        for name, value in fields
        if is_template(value)
        or not is_secret_field(name)
        or (has_password and not _PASSWORD_FIELD.search(name))
    )
