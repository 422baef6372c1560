"""The words of change in the major languages, and how to find them in a URL or a link's text."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

MAX_COMMAND_LENGTH = 48  # characters
MAX_COMMAND_WORDS = 4


class Force(IntEnum):
    """How surely a word names an action."""

    WEAK = 1  # as often a noun or a topic: "archive", "install"
    SOCIAL = 2  # an action when it is applied to a record: "vote", "watch"
    STRONG = 3
    LOGOUT = 4


class Command(NamedTuple):
    force: Force
    verb: str
    is_whole: bool  # the text holds nothing else
    is_first: bool = True


_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~«»‘’“”…·→←（）「」【】！：\ue000-\uf8ff\ufe0f]+")


def words_in(text: str) -> list[str]:
    """In lower case and without accents. Punctuation and camelCase divide words."""
    text = _CAMEL_CASE.sub(" ", text).lower()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _SEPARATORS.sub(" ", text).split()


def _phrases(text: str) -> list[str]:
    return ["".join(words_in(phrase)) for phrase in text.split()]


# A phrase is written with hyphens, and is compared without them.
_VERBS = {
    Force.WEAK: """
        accept add apply archive assign attach block build buy cancel change checkin claim clear clone close
        complete confirm copy create decline deny deploy disconnect done drop duplicate empty execute exit
        finish generate grant hide import insert install invite join kill leave lock merge move new pause pay
        promote quit rebuild refresh renew reply reserve reset resolve restart resume
        retry run save send set shutdown spam start stop submit switch sync take update upgrade upload
        abbrechen anlegen erstellen hinzufügen hinzufuegen neu schliessen speichern sperren verschieben
        ajouter annuler créer enregistrer fermer nouveau valider agregar añadir cancelar cerrar crear guardar
        nuevo adicionar criar salvar aggiungi annulla chiudi crea salva toevoegen opslaan dodaj zapisz ekle
        добавить создать сохранить отменить закрыть 添加 新建 保存 追加 추가 저장
    """,
    Force.SOCIAL: """
        bookmark fav fave favorite favourite flag follow like mark pin rate star subscribe thank vote watch
        abonnieren abstimmen beobachten folgen merken suivre surveiller voter s-abonner seguir suscribirse
        vigilar votar curtir segui vota volgen stemmen obserwuj głosuj подписаться следить голосовать
        关注 收藏 点赞 投票 订阅 ウォッチ フォロー いいね 구독 좋아요
    """,
    Force.STRONG: """
        activate approve deactivate del delete destroy disable dislike dismiss downvote edit enable enrol
        enroll erase flush impersonate modify publish purge reject remove rename reopen restore revert revoke
        rollback suspend toggle trash truncate unapprove unarchive unassign unban unblock unbookmark undelete
        undo unenrol unenroll unfavorite unflag unfollow uninstall unlike unlink unlock unmark unpin unpublish
        unstar unsubscribe untrash unvote unwatch upvote wipe
        löschen loeschen entfernen bearbeiten ändern aendern aktivieren deaktivieren freigeben genehmigen
        abbestellen zurücksetzen wiederherstellen supprimer effacer retirer modifier éditer activer désactiver
        approuver publier se-désabonner désinscrire eliminar borrar quitar suprimir editar modificar activar
        desactivar aprobar publicar excluir apagar remover deletar ativar desativar aprovar elimina eliminare
        cancella rimuovi modifica attiva disattiva approva verwijder verwijderen bewerk bewerken
        wijzigen usuń skasuj edytuj smazat odstranit upravit vymazať radera ta-bort redigera slet slett fjern
        rediger poista muokkaa törlés szerkesztés șterge editează sil kaldır düzenle hapus sunting xóa xoá
        удалить удалити видалити изтрий редактировать править изменить редагувати отписаться восстановить
        udalit διαγραφή επεξεργασία حذف احذف تعديل ویرایش מחק מחיקה עריכה हटाएं हटाएँ मिटाएं ลบ แก้ไข
        删除 刪除 移除 编辑 編輯 修改 取消关注
        削除 削除する 編集 編集する 삭제 삭제하기 편집 수정 🗑 ✕ ✖ ❌ ×
        als-gelesen-markieren alle-als-gelesen-markieren in-den-warenkorb marquer-comme-lu ajouter-au-panier
        marcar-como-leído marcar-como-lido añadir-al-carrito agregar-al-carrito adicionar-ao-carrinho
        segna-come-letto aggiungi-al-carrello in-winkelwagen do-koszyka dodaj-do-koszyka sepete-ekle
        в-корзину добавить-в-корзину 加入购物车 加入購物車
        标记为已读 カートに入れる カートに追加 既読にする 장바구니-담기
    """,
    Force.LOGOUT: """
        log-out log-off sign-out sign-off log-me-out sign-me-out end-session close-session kill-session
        destroy-session session-end abmelden ausloggen déconnexion se-déconnecter déconnecter
        me-déconnecter déconnectez-vous fermer-la-session cerrar-sesión cerrar-la-sesión finalizar-sesión
        desconectar desconectarse salir sair terminar-sessão encerrar-sessão tanca-la-sessió esci disconnetti
        disconnettiti uitloggen afmelden log-uit wyloguj wyloguj-się wylogowanie odhlásit odhlásit-se
        odhlášení odhlásiť odhlásiť-sa odjava logga-ut logg-ut log-ud kirjaudu-ulos kijelentkezés kilépés
        deconectare ieșire çıkış çıkış-yap cikis oturumu-kapat keluar đăng-xuất dang-xuat выход выйти
        выйти-из-системы завершить-сеанс вийти вихід изход одјава vyhod vykhod αποσύνδεση έξοδος تسجيل-الخروج
        تسجيل-خروج خروج התנתק התנתקות יציאה लॉग-आउट साइन-आउट ออกจากระบบ
        退出 退出登录 退出登錄 登出 注销 註銷 安全退出
        ログアウト ログオフ サインアウト 로그아웃
    """,
}
_FORCES = {phrase: force for force, text in _VERBS.items() for phrase in _phrases(text)}

_LOGOUT_FILES = tuple(
    f"{ending}.html"
    for ending in ("gout", "gOut", "nout", "nOut", "-out", "_out", "off", "melden", "nnexion")
)

# Phrases whose verb alone is harmless. They match with their words joined.
_STRONG_PHRASE = re.compile(
    r"mark\w{0,24}(?:read|seen|done|complete|completed|spam|solved|resolved|patrolled)|(?:read|clear)all"
    r"|(?:add|move|save)to(?:my)?(?:cart|bag|basket|wish|compar|fav|watch|bookmark|trash)\w{0,8}"
    r"|(?:add|clear|empty)(?:cart|basket|cache|trash)|buynow|vote(?:up|down)|(?:stop|start)watching"
    r"|(?:set|switch|change|select)(?:to)?(?:lang|language|locale|theme|skin|style|currency|user|role)"
    r"|(?:lang|language|locale|theme|currency)(?:switch|switcher)|log(?:in)?as"
)
# "deletepost" and "userlogout", but not "deleted", "editorial" or "catalogoutlet".
_JOINED_STRONG = re.compile(
    r"(?:do)?(delete|remove|destroy|edit|toggle|unsubscribe|unwatch|approve|disable|enable|purge)"
    r"(?!d|s$|r|or|ion|ing|ed|able|ment|ie|eu)"
)
_JOINED_LOGOUT = re.compile(
    r"(?:do|my|user|member|admin|account|app|cas|sso|saml|force)(?:logout|logoff|signout)"
)
_PAST_OR_TOPIC = frozenset(_phrases("how why what when about guide faq help policy tutorial success"))


_ASCII_SEPARATORS = bytes(byte for byte in range(128) if not chr(byte).isalnum())


@lru_cache(maxsize=1 << 14)
def is_logout(text: str) -> bool:
    """Whether the whole text means "log out". It is asked of every link, so ASCII has a quick way."""
    if len(text) > MAX_COMMAND_LENGTH:
        return False
    is_ascii = text.isascii()
    joined = (
        text.encode().translate(None, _ASCII_SEPARATORS).decode().lower()
        if is_ascii
        else "".join(words_in(text))
    )
    return _FORCES.get(joined) == Force.LOGOUT or bool(_JOINED_LOGOUT.fullmatch(joined))


@lru_cache(maxsize=1 << 14)
def command_in(text: str) -> Command | None:
    """The strongest verb that begins or ends a short text, as in "Delete post" or "Beitrag löschen"."""
    words = words_in(text) if len(text) <= MAX_COMMAND_LENGTH else []
    joined = "".join(words)
    if force := _FORCES.get(joined):
        return Command(force, " ".join(words), True)
    if _JOINED_LOGOUT.fullmatch(joined):
        return Command(Force.LOGOUT, " ".join(words), True)
    if _STRONG_PHRASE.fullmatch(joined):
        return Command(Force.STRONG, " ".join(words), True)
    if not 0 < len(words) <= MAX_COMMAND_WORDS or not _PAST_OR_TOPIC.isdisjoint(words):
        return None
    ends = (words[:1], words[:2], words[-1:], words[-2:])
    found = [
        Command(force, " ".join(end), False, end[0] == words[0])
        for end in ends
        if (force := _FORCES.get("".join(end)))
    ]
    if verb := _JOINED_STRONG.match(words[0]):
        found.append(Command(Force.STRONG, verb[1], False))
    return max(found, default=None)


@lru_cache(maxsize=1 << 12)  # a site's menus are on each page
def is_plain_document(url: str) -> bool:
    """A quick test for the usual link of a static site, which only markup can show to be an action."""
    return url.endswith(".html") and "?" not in url and not url.endswith(_LOGOUT_FILES)


_EXPLAINS = re.compile(
    r"(?:how|why|what|when|about|wie|warum|comment(?= (?:se|faire|\w+er)\b)|pourquoi|como|come|hoe|jak|как"
    r"|(?:logg|sign|delet|remov|edit|restor|enabl|disabl)ing)\b|.*(?:如何|怎么|方法|방법)"
)


def is_explanation(text: str) -> bool:
    """Whether a link's text is worded as the title of an article: "How to log out", "Deleting a user"."""
    return bool(_EXPLAINS.match(" ".join(words_in(text[:200]))))
