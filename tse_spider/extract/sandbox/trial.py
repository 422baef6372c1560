"""Parses HTML only to show that it can be done within the limits of this process."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser


def convert(body: bytes) -> None:
    LexborHTMLParser(body, options=LexborDocumentOptions.WO_EVENTS)
