"""Recognises pages that say "not found" in place of content."""

import re
from urllib.parse import urlsplit

from search.document import text_of
from tse_spider.extract.content import Content
from tse_spider.extract.html.elements import Elements
from tse_spider.extract.html.titles import title_parts

# Lengths of a page's text, without its headings.
ALMOST_EMPTY = 20
SHORT = 200
NOTICE = 600

_NOT_FOUND = re.compile(  # a whole title or heading, with single spaces between its words
    r"(?:(?:wh?oops|o+ps|sorry|uh oh|http|error|fehler|erreur|erro|errore|ошибка) )*(?:404 )?(?:error )?"
    r"(?:404(?: error)?|(?:(?:the|this|that) )?(?:requested )?"
    r"(?:(?:page|file|document|article|url|content) )?(?:was |is )?not found|no such page"
    r"|(?:the|this|that) page (?:you [\w ]{1,30} )?(?:(?:can ?(?:no)?t|could ?no?t|couldn t) be found"
    r"|(?:does not|doesn t) exist)|we (?:can t|cannot|couldn t|could not) find (?:the|this|that) page"
    r"|(?:die |diese )?seite (?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?"
    r"|page (?:introuvable|non trouvée)|p[aá]gina (?:no encontrada|não encontrada|non trovata|niet gevonden)"
    r"|nie znaleziono strony|страница не найдена"
    r"|ページが見つかりません(?:でした)?|页面不存在|页面未找到|找不到页面)"
    r"(?: error)?(?: 404)?"
)
_NAMES_THE_ERROR = re.compile(r"404|not.?found", re.IGNORECASE)
_APOLOGY = re.compile(
    r"sorry|looking for|you requested|requested (?:url|page)|home ?page|go back", re.IGNORECASE
)
_NOT_A_WORD = re.compile(r"[\W_]+")


def says_not_found(url: str, content: Content, elements: Elements) -> bool:
    """Whether the page is an error page. An article about the error has more text, code, or a date."""
    if text_length(content) > NOTICE or content.published or elements.preformatted:
        return False
    parts = title_parts(content.title)
    is_site_first = len(parts[0].split()) <= 3 and not _NAMES_THE_ERROR.search(parts[0])
    heading = content.heading or text_of(content.sections[:1]).partition("\n")[0]
    labels = [content.title, heading, parts[0], parts[-1] if is_site_first else ""]
    matches = [_NOT_FOUND.fullmatch(_NOT_A_WORD.sub(" ", label.lower()).strip()) for label in labels]
    if not any(matches):
        return False
    text = text_of(content.sections)
    is_number = all(match[0] == "404" for match in matches if match) and "not found" not in text.lower()
    if is_number or _NAMES_THE_ERROR.search(urlsplit(url).path):  # it may be a room, or a glossary's entry
        return text_length(content) < (SHORT if _APOLOGY.search(text) else ALMOST_EMPTY)
    return True


def text_length(content: Content) -> int:
    return sum(len(section.text) for section in content.sections) + len(content.nosnippet_text)
