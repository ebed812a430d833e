"""Reads a Markdown help article as plain text, which is how the chat quotes it."""

from collections.abc import Iterator
from html import unescape

import yaml
from django.utils.html import strip_tags
from django.utils.text import slugify
from django.utils.translation import gettext as _
from frontmatter.default_handlers import YAMLHandler
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from pydantic import ValidationError

from orders.errors import BadImport, list_problems
from orders.storefile import ArticleEntry

LISTS = ("bullet_list", "ordered_list")


def read_article(name: str, content: str) -> ArticleEntry:
    if "\x00" in content:
        raise BadImport(_("It holds a NUL character, which cannot be stored. Save it as UTF-8."))
    lines = content.replace("\xa0", " ").splitlines()  # pasted from a page, "# " has one too
    title, text = _split_front_matter("\n".join(lines).strip())
    blocks = list(Node(MarkdownIt().enable("table").parse(text)).children)
    heading = next((block for block in blocks if block.type == "heading"), None)
    if heading and title in ("", _text(heading)):
        title = _text(heading)
        blocks.remove(heading)
    if not title:
        raise BadImport(_("It has no title. Begin it with a heading, such as '# Shipping'."))
    if not (body := "".join(_paragraphs(blocks)).strip()):
        raise BadImport(_("It has a title, but no text."))
    try:
        return ArticleEntry(slug=slugify(name, allow_unicode=True), title=title, body=body)
    except ValidationError as error:
        raise BadImport(
            _("It is not a valid article: %s") % "; ".join(list_problems(error))
        ) from error


def _split_front_matter(text: str) -> tuple[str, str]:
    """Returns the front matter's title, if there is one, and the rest of the text."""
    handler = YAMLHandler()
    if not handler.detect(text):
        return "", text
    try:
        header, text = handler.split(text)
        # Every value stays a string: to YAML's usual loader, the title "No" is false.
        fields = yaml.load(header, yaml.BaseLoader) or {}
        fields = {name.lower(): value for name, value in fields.items()}
        return fields.get("title", "").strip(), text
    except (yaml.YAMLError, ValueError, OverflowError, AttributeError) as error:
        raise BadImport(
            _(
                "Its front matter must be 'name: value' lines between two lines of '---'. "
                "Put quotes round a title that has a colon."
            )
        ) from error


def _paragraphs(blocks: list[Node]) -> Iterator[str]:
    """A heading stays with what follows it, and a list or a table with what leads into it."""
    before = ""
    for block in blocks:
        if text := _text(block).strip():
            follows = before == "heading" or (
                before == "paragraph" and block.type in (*LISTS, "table")
            )
            yield ("\n" if follows else "\n\n") + text
            before = block.type


def _text(node: Node) -> str:
    parts = [_text(child) for child in node.children if node.type != "table"]
    match node.type:
        case "softbreak":
            return " "
        case "hardbreak":
            return "\n"
        case "image":
            return ""
        case "html_block" | "html_inline":
            return "\n" if node.content.startswith("<br") else unescape(strip_tags(node.content))
        case "link":
            label, address = "".join(parts), str(node.attrs["href"])
            return label if address.endswith(label) else f"{label} ({address})"
        case "bullet_list":
            return "\n".join(f"- {part}" for part in parts)
        case "ordered_list":
            numbered = enumerate(parts, int(node.attrs.get("start", 1)))
            return "\n".join(f"{number}. {part}" for number, part in numbered)
        case "list_item" | "blockquote":
            return "\n".join(parts)
        case "table":
            names, *rows = [[*map(_text, n.children)] for n in node.walk() if n.type == "tr"]
            return "\n".join("; ".join(map("{}: {}".format, names, row)) for row in rows)
    return "".join(parts) or (node.content if node.token else "")
