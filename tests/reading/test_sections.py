import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.document import Section


def test_block_tags_split_words_and_inline_tags_do_not(text_of):
    markup = (
        "<b>H</b>el<span>lo</span><p>a<br>b</p>c<ul><li>d</li>e</ul><table><tr><td>f<td>g<tr><td>h</table>"
    )
    assert text_of(markup) == "Hello\na\nb\nc\nd\ne\nf g\nh"


def test_a_section_starts_at_each_heading_and_term(read):
    page = read("intro<h2 id=a>One <i>two</i></h2>body\n  text<dl><dt id=b>Foo</dt><dd>Bar</dd></dl>")
    assert page.sections == [
        Section("", "", "intro"),
        Section("a", "One two", "body text"),
        Section("b", "Foo", "Bar"),
    ]


def test_code_keeps_its_lines_and_shows_tags_as_text(text_of):
    assert text_of("<pre>&lt;details&gt;\n  <b>x</b> = 1</pre>") == "<details>\n\tx = 1"


@pytest.mark.parametrize("step", ["  ", "    ", "\t"])
def test_code_keeps_its_nesting(text_of, step):
    code = "def f():\n\tif x:\n\t\treturn 1\n\treturn 2\nf()"
    assert text_of("<pre>{}\n{}\n</pre>".format(code.replace("\t", step), step)) == code


def test_what_a_reader_does_not_see_is_not_text(text_of):
    hidden = "<script>a</script><style>b</style><!-- c --><template>d</template><select><option>e</select>"
    assert text_of(f"<p>seen{hidden}<svg><title>f</title><text>g</text><text>h</text></svg>") == "seen g h"


@pytest.mark.parametrize(
    "markup",
    [
        "<div id=outer><h2 id=here>T</h2></div>",
        "<h2><a name=here></a>T</h2>",
        "<h2><span id=here>T</span></h2>",
        "<a name=here></a>\n<!-- note -->\n<h2>T</h2>",
        "<p><a name=here></a></p><h2>T</h2>",
        "<a name=here><h2>T</h2></a>",
        "<section id=here><span id=id1></span><h2>T<a href=#here>¶</a></h2></section>",
        "<section id=here><div><div><h2>T</h2></div></div></section>",
        "<section id=here><p id=other>text</p><h2>T</h2></section>",
        "<section id=here><span id=index-3></span><h2><a id=x class=indexterm></a>T</h2></section>",
        "<h2>T<a id=here href=#here>¶</a></h2>",
    ],
)
def test_a_section_links_to_its_heading(read, markup):
    assert read(markup).sections[-1] == Section("here", "T", "")


def test_a_named_anchor_starts_a_section_but_never_splits_a_sentence(read):
    page = read("<p>one <a name=x></a>two</p><a name=y></a><hr>three<p><a id=z>four</a><h3>Five</h3>")
    assert page.sections == [
        Section("", "", "one two"),
        Section("y", "", "three"),
        Section("z", "", "four"),
        Section("z", "Five", ""),
    ]


def test_index_entries_and_permalink_signs_are_not_text(text_of):
    markup = "<h2>C#[<a href=e>edit</a>]<a href=#c> # </a></h2>"
    markup += "See § 3<span class=indexterm>secret</span><a href=#n>1</a>"
    assert text_of(markup) == "C#\nSee § 31"


def test_an_entry_in_a_table_of_contents_is_not_a_heading(read):
    assert read("<dl><dt><a href=a.html>A</a> — about</dl>").sections == [Section(text="A — about")]


def test_an_unclosed_heading_does_not_swallow_the_page(read):
    words = "word " * 100
    assert read(f"<h1>Title<p>{words}").sections == [Section("", "Title", words.strip())]


def test_an_empty_xml_element_does_not_swallow_the_page(text_of):
    assert text_of('<script src="a"/><p>text</p>', content_type="application/xhtml+xml") == "text"


def test_a_page_without_a_title_takes_its_first_heading(read):
    assert read("<svg><title>icon</title></svg><h2>Real</h2>").title == "Real"


TAGS = re.findall(
    r"\w+", "p div h1 h2 dt dd pre b table tr td li section span svg math br main frameset form"
)
soup = st.lists(
    st.sampled_from(["WORD"] * 12 + [f"<{end}{tag}>" for tag in TAGS for end in ("", "/")]), max_size=40
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(soup)
def test_however_poor_the_markup_each_word_is_kept_once(text_of, pieces):
    numbered = [f" w{number} " if piece == "WORD" else piece for number, piece in enumerate(pieces)]
    markup = "start " + "".join(numbered)
    assert sorted(text_of(markup).split()) == sorted(re.findall(r"start|w\d+", markup))


ODD = [
    "\0",
    "&#0;",
    "&#xD800;",
    "\0s",
    "<a href=",
    "<img alt=",
    "<title>",
    "<h1 id=",
    "<nav>",
    "\n ",
    "<!--",
    "'",
    ">",
    "x",
]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.lists(st.sampled_from(ODD + [f"<{tag}>" for tag in TAGS]), max_size=25).map("".join))
def test_every_string_can_be_stored(read, markup):
    page = read(b"plain text, to begin with" * 50 + markup.encode() + b"\xed\xa0\x80")
    strings = [page.title, page.alt_text, *(link.url + link.text for link in page.links)]
    strings += [section.anchor + section.heading + section.text for section in page.sections]
    assert b"\0" not in "".join(strings).encode()


def test_an_anchor_between_blocks_starts_a_section(read):
    page = read("<blockquote>one</blockquote><a name=x></a><p>two</p><ol><a name=y></a><li>three</ol>")
    assert [(each.anchor, each.text) for each in page.sections] == [("", "one"), ("x", "two"), ("y", "three")]
