"""Failures that a user can act on. Each message is one line that names the cause."""


class TseError(Exception):
    """The base of every expected failure; commands print it without a traceback."""

    exit_status = 1


class UsageError(TseError, ValueError):
    """A wrong call: a bad option or argument."""

    exit_status = 2


class QueryError(UsageError):
    """A query that cannot be understood, or is past a limit."""


class MissingIndexError(TseError):
    """The directory holds no index."""


class DamagedIndexError(TseError):
    """The index cannot be trusted; it can be rebuilt from the store."""


class ShardDownError(TseError):
    """A shard of a cluster does not answer."""


class NewerIndexError(TseError):
    """A later release wrote the index."""
