"""What a search can find: the sections, the glossary's entries and the API's, in book order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from docutils import nodes
from docutils.utils.math.tex2unichar import mathalpha
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx_design.dropdown import dropdown_main
from sphinx_exercise.nodes import solution_node

from book_pages import chapter_number, numbered, reading_order, resolved

#: Sections that name many things and teach none.
_REVIEWS = {"Summary", "Check yourself", "Exercises"}
_OWN_ENTRY = (nodes.section, addnodes.glossary, addnodes.desc)
_UNSEEN = (dropdown_main, solution_node, nodes.math_block, nodes.raw, nodes.comment, nodes.title)
_CODE = (nodes.literal_block, nodes.doctest_block)


@dataclass
class Entry:
    url: str
    #: The title of its page.
    page: str
    title: str
    text: str
    code: str = ""
    is_lesson: bool = False
    #: A query that is one of these finds the entry first, or second.
    names: list[str] = field(default_factory=list)
    second_names: list[str] = field(default_factory=list)


def _shown(parent: nodes.Node) -> Iterator[nodes.Node]:
    """The words, formulas and code that the page shows unfolded, outside other entries."""
    for node in parent.children:
        if isinstance(node, (nodes.Text, nodes.math, *_CODE)):
            yield node
        elif isinstance(node, nodes.Element) and not isinstance(node, _OWN_ENTRY + _UNSEEN):
            if "tag_hide-input" in node["classes"] or "cell_output" in node["classes"]:
                for caption in node.findall(nodes.caption):
                    yield from _shown(caption)
            else:
                yield from _shown(node)
            if not isinstance(node, nodes.Inline):
                yield nodes.Text(" ")


def _in_words(node: nodes.Node) -> str:
    if not isinstance(node, nodes.math):
        return node.astext()
    symbols = re.sub(r"\\([A-Za-z]+)", lambda name: mathalpha.get(name[1], name[0]), node.astext())
    symbols = symbols.replace("^2", "²")
    return "…" if re.search(r"[\\^_{]", symbols) else symbols


def _prose(parent: nodes.Node) -> str:
    words = (_in_words(node) for node in _shown(parent) if not isinstance(node, _CODE))
    return " ".join("".join(words).split())


def _sections(doctree: nodes.document, url: str, page: str, *, chapter: bool) -> Iterator[Entry]:
    # sphinx-exercise makes sections too, without a title.
    for section in (s for s in doctree.findall(nodes.section) if isinstance(s[0], nodes.title)):
        title = _prose(section[0])
        code = " ".join(node.astext() for node in _shown(section) if isinstance(node, _CODE))
        is_lesson = chapter and title not in _REVIEWS
        yield Entry(f"{url}#{section['ids'][0]}", page, title, _prose(section), code, is_lesson)


def _objects(doctree: nodes.document, url: str, page: str) -> Iterator[Entry]:
    for signature in doctree.findall(addnodes.desc_signature):
        for path in signature["ids"]:
            name, short = re.sub(r"^fitbook", "fb", path), signature["fullname"]
            text = _prose(signature.parent[-1])
            # A bare "split" or "score" is more likely to mean the idea.
            bare, names = path.rpartition(".")[2], [path, name, path.removeprefix("fitbook.")]
            exact = [one for one in [*names, short] if one != bare]
            yield Entry(f"{url}#{path}", page, name, text, names=exact, second_names=[bare])


def _terms(doctree: nodes.document, url: str, page: str) -> Iterator[tuple[Entry, str]]:
    """Each entry of a glossary, with the address of the lesson that its last link names."""
    for glossary in doctree.findall(addnodes.glossary):
        for item in glossary.findall(nodes.definition_list_item):
            terms, definition = list(item.findall(nodes.term)), item[-1]
            english = [term.astext() for term in terms]
            korean = next(definition.findall(nodes.strong)).astext()
            entry = Entry(
                f"{url}#{terms[0]['ids'][0]}",
                page,
                ", ".join(english),
                _prose(definition),
                names=re.sub(r"[.†]", "", korean).split(", "),
                second_names=english,
            )
            *_, link = definition.findall(nodes.reference)
            yield entry, f"{url.rpartition('/')[0]}/{link['refuri']}"


def entries(app: Sphinx) -> list[Entry]:
    found, taught = {}, []
    for name in reading_order(app):
        doctree, url = resolved(app, name), f"{name}.html"
        page = numbered(app, name, app.env.titles[name].astext())
        terms = list(_terms(doctree, url, page))
        taught += terms
        sections = _sections(doctree, url, page, chapter=bool(chapter_number(app, name)))
        for entry in [*sections, *_objects(doctree, url, page), *(term for term, _ in terms)]:
            found[entry.url] = entry
    # An English name leads to the lesson and then to the glossary, and a Korean one the other way.
    for term, lesson in taught:
        if lesson not in found:
            raise ValueError(f"The glossary's “{term.title}” must end with a link to a section.")
        found[lesson].names += term.second_names
        found[lesson].second_names += term.names
    return list(found.values())
