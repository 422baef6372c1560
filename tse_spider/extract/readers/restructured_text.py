"""The reStructuredText reader, on docutils. It reads no other file and no URL, whatever the text asks for."""

import re
from copy import copy
from html import escape

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser
from docutils.readers.standalone import Reader
from docutils.writers.html5_polyglot import HTMLTranslator, Writer

from tse_spider.extract.content import Content, RawDocument, UnreadableError
from tse_spider.extract.readers.converted import Properties, read_file
from tse_spider.extract.strings import storable

_SETTINGS = frontend.get_default_settings(Parser, Reader, Writer)  # no configuration file is read
vars(_SETTINGS).update(
    file_insertion_enabled=False,
    raw_enabled=False,
    stylesheet_path=[],
    math_output="latex",
    syntax_highlight="none",
    line_length_limit=1 << 30,
    warning_stream=False,
    halt_level=5,  # never
    toc_backlinks=False,
)
_ROLE = re.compile(r"(?::[\w.+:-]+:)?`~?(.*?)(?:\s*<[^<>]*>)?`_{0,2}", re.DOTALL)
_DIRECTIVE_START = re.compile(r"\.\. +[\w.+:-]+ ?::")
_FIELDS = {"date": "published", "updated": "modified", "tags": "keywords", "summary": "description"}


def read(document: RawDocument) -> Content:
    tree = utils.new_document("", copy(_SETTINGS))
    try:
        (parser := Parser()).parse(storable(document.text()), tree)
        tree.transformer.populate_from_components((Reader(), parser))
        tree.transformer.apply_transforms()
        tree.walkabout(translator := _Translator(tree))
    except RecursionError as error:
        raise UnreadableError("markup-limit", "the text is nested too deeply") from error
    markup = "".join(translator.body_pre_docinfo + translator.body)
    return read_file(document, markup, _properties(tree))


def _properties(tree: nodes.document) -> Properties:
    """The document's properties, from the list of fields under its title."""
    properties = {}
    for field in (field for fields in tree.findall(nodes.docinfo) for field in fields.children):
        name, value = field.children if isinstance(field, nodes.field) else (None, field)
        label = name.astext().lower() if name else type(field).__name__
        properties[_FIELDS.get(label, label)] = value.astext()
    return properties


class _Translator(HTMLTranslator):
    """Keeps the text of the directives and roles that docutils does not know, such as those of Sphinx."""

    def visit_system_message(self, node: nodes.system_message) -> None:
        for source in node.findall(nodes.literal_block):
            self.body.append(f"<pre>{escape(_DIRECTIVE_START.sub('', source.astext(), count=1))}</pre>")
        raise nodes.SkipNode

    def visit_docinfo(self, node: nodes.docinfo) -> None:
        """As a definition list, each of these fields would start a section."""
        self.body += [f"<p>{escape(field.astext())}</p>" for field in node.children]
        raise nodes.SkipNode

    def visit_problematic(self, node: nodes.problematic) -> None:
        role = _ROLE.fullmatch(node.astext())
        self.body.append(escape(role[1] if role else node.astext()))
        raise nodes.SkipNode

    def visit_image(self, node: nodes.image) -> None:
        """The stock method opens the file, to embed or to measure it."""
        self.body.append(f'<img alt="{escape(node.get("alt", ""))}">')
        raise nodes.SkipNode
