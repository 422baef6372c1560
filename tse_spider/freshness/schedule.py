"""When each site is swept, and the record of that in `service.json`, which outlives a kill."""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import msgspec

from search.common.data_dir import SERVICE_FILE

HEAD_START = 0.02  # of the refresh period, so that a page that a sweep reaches a little later is not overdue
FIRST_RETRY = 15  # seconds
MOST_RETRY = 900
LOGIN_RETRY = 6 * 3600  # more tries with a wrong password could lock the account
FOLDER_INTERVAL = 30  # seconds; sweeping a folder costs no request, so it takes the place of watching
FOLDER_REST = 50  # times as long as the folder's last sweep took
MAX_HISTORY = 120


def retry_delay(failures: int) -> float:
    return float(min(FIRST_RETRY << min(failures - 1, 16), MOST_RETRY))


class Sample(msgspec.Struct, array_like=True):
    time: float
    pages: int
    failures: int  # URLs; at least one if the site was down


class SiteState(msgspec.Struct):
    """Times are seconds since the epoch."""

    added: float
    refresh: float
    digest: str = ""  # of the options that it was last swept with
    next_sweep: float = 0
    checked: float | None = None  # when the last sweep that reached the site began
    finished: float | None = None  # when that sweep ended
    watched: float | None = None
    is_sweeping: bool = False
    early_sweep: int | None = None  # the number of sweeps when a watch last asked for one
    has_login: bool = True  # until a crawl has shown otherwise
    pages: int = 0
    fetched: int = 0  # by the sweep that is running
    queued: int = 0
    failed: int = 0  # URLs in the last sweep
    held: int = 0  # pages whose loss waits for confirmation
    problem: str = ""  # why the site cannot be refreshed; empty if it can
    failures_in_a_row: int = 0
    failures: int = 0  # outages and failed sweeps, ever
    sweeps: int = 0
    history: list[Sample] = msgspec.field(default_factory=list)

    def age(self, now: float) -> float:
        """The longest that any of its pages may have gone unchecked."""
        return max(now - (self.checked or self.added), 0)

    def is_due(self, now: float) -> bool:
        return not 0 < self.next_sweep - now <= self.refresh  # further ahead, the clock was set back

    def sweep_succeeded(self, began: float, now: float, *, is_folder: bool = False) -> None:
        period = self.refresh * (1 - HEAD_START)
        if is_folder:
            period = min(period, max(FOLDER_INTERVAL, FOLDER_REST * (now - began)))
        self.checked, self.finished, self.next_sweep = began, now, began + period
        self.sweeps += 1
        self.failures_in_a_row = 0

    def sweep_failed(self, now: float, *, at_login: bool) -> None:
        self.failures_in_a_row += 1
        self.next_sweep = now + min(
            LOGIN_RETRY if at_login else retry_delay(self.failures_in_a_row), self.refresh
        )

    def ask_for_sweep(self, now: float) -> None:
        """A watch may bring forward every other sweep, so no site can cause an endless series."""
        was_recent = self.early_sweep is not None and self.sweeps < self.early_sweep + 2
        if not (was_recent or self.is_sweeping or self.held):
            self.next_sweep, self.early_sweep = now, self.sweeps

    def set_refresh(self, refresh: float) -> None:
        self.refresh = refresh
        if self.checked and self.next_sweep and not self.failures_in_a_row:
            self.next_sweep = self.checked + refresh * (1 - HEAD_START)

    def set_problem(self, problem: str) -> None:
        self.failures += bool(problem and not self.problem)
        self.problem = problem

    def record(self, now: float) -> None:
        """Add to the history. The older half is thinned out when it is full, and keeps its worst figures."""
        self.history.append(Sample(now, self.pages, max(self.failed, int(bool(self.problem)))))
        if len(self.history) > MAX_HISTORY:
            half = MAX_HISTORY // 2
            pairs = zip(self.history[:half:2], self.history[1:half:2], strict=True)
            self.history[:half] = [Sample(a.time, b.pages, max(a.failures, b.failures)) for a, b in pairs]


class ServiceState(msgspec.Struct):
    sites: dict[str, SiteState] = msgspec.field(default_factory=dict)  # by the first seed
    config_problem: str = ""  # why the latest edit of tse.toml was refused
    crawler_problem: str = ""  # why no crawl is running
    crawler_failures: int = 0
    is_paused: bool = False  # another command is writing to the data directory

    @classmethod
    def load(cls, data: Path) -> "ServiceState":
        """A missing or damaged file only makes every site due."""
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((data / SERVICE_FILE).read_bytes(), type=cls)
        return cls()

    def save(self, data: Path, unless: bytes = b"") -> bytes:
        """Returns the file's content. Give it again, and an unchanged state is not written."""
        if (content := msgspec.json.encode(self)) != unless:
            (draft := data / f".{SERVICE_FILE}.draft").write_bytes(content)
            draft.replace(data / SERVICE_FILE)
        return content


def forget_sites(data: Path, seeds: Container[str]) -> None:
    """Also drops the sites' problems, since they may name a forgotten page."""
    if (state := ServiceState.load(data)).sites:
        state.sites = {seed: site for seed, site in state.sites.items() if seed not in seeds}
        for site in state.sites.values():
            site.problem = site.problem and "its last refresh failed"
        state.save(data)
