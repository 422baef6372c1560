"""Recognises a failure that a server sent with status 200, by comparing it with the page that it replaces."""

import re

from search.document import text_of
from tse_spider.frontier.text_loss import lost_share
from tse_spider.items import PageItem

MAX_NOTICE_LENGTH = 1000  # characters, which leaves room for a short stack trace
_MOST_OF_THE_TEXT = 0.6

_FAILURE = re.compile(
    r"(?:fatal|critical|parse|internal|server|database|application|runtime|unexpected|unknown) error"
    r"|error (?:has )?occurred|error (?:establishing|connecting)|error 5\d\d|\b5\d\d error|went wrong"
    r"|(?:not|n.t|unable to|failed to) (?:connect to|access|reach) (?:\w+ ){0,2}(?:database|server)"
    r"|(?:database|db) connection (?:failed|error)|too many (?:connections|requests)|sqlstate"
    r"|traceback \(most|(?:uncaught|unhandled) (?:exception|error)|bad gateway|gateway time"
    r"|(?:service|temporarily|currently|briefly) (?:unavailable|down|offline)|try again (?:later|in a)"
    r"|(?:down for|under|undergoing|scheduled) maintenance|maintenance mode|be (?:right back|back s[ho])"
    r"|technical (?:difficult|problem)|checking your browser|verify(?:ing)? (?:that )?you are (?:a )?human"
    r"|fehler (?:ist )?aufgetreten|datenbank(?:fehler|verbindung)|serverfehler|wartungs(?:arbeiten|modus)"
    r"|vorübergehend nicht|erreur (?:est survenue|s.est produite|interne|(?:lors )?de (?:la )?connexion)"
    r"|en maintenance|(?:temporairement|momentanément) indisponible|(?:producido|ocurrido) un error"
    r"|error (?:interno|al establecer)|en mantenimiento|ocorreu um erro|em manutenção|verificato un errore"
    r"|in manutenzione|fout opgetreden|wystąpił błąd|(?:произошла|внутренняя) ошибка|временно недоступ"
    r"|エラーが発生|メンテナンス中|接続確立エラー|(?:服务器|数据库连接)(?:内部)?错误|维护中"
)
_END_OF_HTML = re.compile(rb"</html\s*>", re.IGNORECASE)


def shows_failure(old: PageItem, old_body: bytes, new: PageItem, new_body: bytes) -> bool:
    """Whether a web page that lost much of its text is now blank, cut off, or a notice of a failure."""
    if old.filetype != "html":
        return False
    before, after = text_of(old.sections), text_of(new.sections)
    is_blank = not (after.strip() or new.alt_text or new.nosnippet_text)
    is_cut_off = (
        len(new_body) < len(old_body)
        and before.startswith(after[: len(after) // 2])  # an error message may follow the cut
        and bool(_END_OF_HTML.search(old_body))
        and not _END_OF_HTML.search(new_body)
    )
    is_notice = (
        len(after) <= MAX_NOTICE_LENGTH
        and lost_share(old, new) > _MOST_OF_THE_TEXT
        and bool(_failures_named(new.title, after) - _failures_named(old.title, before))
    )
    return is_blank or is_cut_off or is_notice


def _failures_named(title: str, text: str) -> set[str]:
    return set(_FAILURE.findall(f"{title}\n{text}".lower()))
