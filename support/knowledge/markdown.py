"""Reads a Markdown help article as plain text, which is how the chat quotes it."""

import re
from collections.abc import Iterator
from html import unescape

from django.utils.html import strip_tags
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from pydantic import ValidationError

from orders.errors import BadImport, list_problems
from orders.imports.exports.report import Report
from orders.imports.store_file import ArticleEntry
from support.knowledge.front_matter import (
    Fields,
    as_text,
    is_draft,
    questions_in,
    split_front_matter,
)

LISTS = ("bullet_list", "ordered_list")
# Hugo's shortcodes, and Liquid's tags and variables. Only the site's generator can fill them in.
TEMPLATE_TAG = re.compile(r"\{\{[^{}]{0,1000}\}\}|\{%[^{}]{0,1000}%\}")
TEMPLATE_COMMENT = re.compile(r"\{%-?\s*comment\s*-?%\}.*?(?:endcomment\s*-?%\}|\Z)", re.DOTALL)


def read_article(name: str, content: str, report: Report) -> ArticleEntry | None:
    """None for a draft."""
    if "\x00" in content:
        raise BadImport(_("It holds a NUL character, which cannot be stored. Save it as UTF-8."))
    lines = content.replace("\xa0", " ").splitlines()  # pasted from a page, "# " has one too
    fields, text = split_front_matter("\n".join(lines).strip())
    if is_draft(fields):
        report.leave_out(gettext_noop("drafts"), name)
        return None
    title = as_text(fields.get("title"))
    text = _without_template_tags(text + _use_fields(fields, name, report), name, report)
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


def _use_fields(fields: Fields, name: str, report: Report) -> str:
    """Return the front matter's questions and answers as Markdown, and report what is not used."""
    sections = []
    for field, value in fields.items():
        # In a table, so that a question may also be the field's own name.
        found = list(questions_in({field: value}))
        sections += [f"## {' '.join(question.split())}\n\n{answer}" for question, answer in found]
        if found:
            report.counts[gettext_noop("questions from front matter")] += len(found)
        elif field not in ("title", "draft", "published"):
            report.note(
                gettext_noop("front matter fields that are not used"), f"{name}: {field[:40]}"
            )
    return "".join(f"\n\n{section}" for section in sections)


def _without_template_tags(text: str, name: str, report: Report) -> str:
    """What stands between an opening and a closing tag stays, unless it is a comment."""
    text = TEMPLATE_COMMENT.sub("", text)
    for tag in dict.fromkeys(TEMPLATE_TAG.findall(text)):
        if not re.match(r"\{+[<%-]*\s*(/|end)", tag):
            report.note(gettext_noop("template tags that were taken out"), f"{name}: {tag[:60]}")
    return TEMPLATE_TAG.sub("", text)


def _paragraphs(blocks: list[Node]) -> Iterator[str]:
    """A heading keeps its # marks. A list or a table stays with what leads into it."""
    before = ""
    for block in blocks:
        if text := _text(block).strip():
            follows = before == "heading" or (
                before == "paragraph" and block.type in (*LISTS, "table")
            )
            if block.type == "heading":
                text = f"{'#' * int(block.tag[1])} {' '.join(text.split())}"
            yield ("\n" if follows else "\n\n") + text
            before = block.type


def _row(names: list[str], cells: list[str]) -> str:
    pairs = zip(names, cells, strict=True)
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)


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
            return label if address.endswith(label) or not address else f"{label} ({address})"
        case "bullet_list":
            return "\n".join(f"- {part}" for part in parts)
        case "ordered_list":
            numbered = enumerate(parts, int(node.attrs.get("start", 1)))
            return "\n".join(f"{number}. {part}" for number, part in numbered)
        case "list_item" | "blockquote":
            return "\n".join(parts)
        case "table":
            names, *rows = [[*map(_text, n.children)] for n in node.walk() if n.type == "tr"]
            return "\n".join(_row(names, row) for row in rows)
    return "".join(parts) or (node.content if node.token else "")
