import re
from collections.abc import Iterable
from typing import Any

from django.apps import AppConfig
from django.db import connections, models, transaction
from django.db.models.signals import post_migrate
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from orders.search.fulltext import install_indexes
from orders.search.models import Indexed

HEADING = re.compile(r"^(#{1,6}) +(.*)", re.MULTILINE)
LONE_QUESTION = re.compile(r"^(.{1,120}[?？])\s*\n", re.MULTILINE)  # it stays with its answer


class Article(models.Model):
    slug = models.CharField(_("slug"), max_length=200, unique=True)
    title = models.CharField(_("title"), max_length=200)
    body = models.TextField(
        _("body"), help_text=_("Plain text. The agent quotes one paragraph at a time.")
    )

    class Meta:
        ordering = ["title"]
        verbose_name = _("help article")
        verbose_name_plural = _("help articles")

    def __str__(self) -> str:
        return self.title

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        super().save(*args, **kwargs)
        index_articles([self])

    @property
    def plain_body(self) -> str:
        return HEADING.sub(r"\2", self.body)

    @property
    def paragraphs(self) -> list[str]:
        """Each begins with the headings that it stands under, a line for each."""
        found: list[str] = []
        headings: dict[int, str] = {}
        for block in re.split(r"\n\s*\n|\n(?=#{1,6} )", LONE_QUESTION.sub(r"\1\n", self.body)):
            text = block.strip()
            if heading := HEADING.match(text):
                level, text = len(heading[1]), text[heading.end() :].strip()
                headings = {above: name for above, name in headings.items() if above < level}
                headings[level] = heading[2].strip()
            if text:
                found.append("\n".join([*headings.values(), text]))
        return found


class IndexedParagraph(Indexed):
    source = models.ForeignKey(Article, models.CASCADE, related_name="+")


def index_articles(articles: Iterable[Article]) -> None:
    """Call it after a bulk write, which does not go through `save`."""
    IndexedParagraph.replace({a.pk: [(a.title, text) for text in a.paragraphs] for a in articles})


@receiver(post_migrate)
def _index_old_headings(sender: AppConfig, using: str, **_: Any) -> None:
    """Runs after every migration. Earlier versions indexed a line such as "## Cost" as text."""
    table = IndexedParagraph._meta.db_table
    if sender.label == "support" and table in connections[using].introspection.table_names():
        stale = IndexedParagraph.objects.filter(text__regex="(^|\n)#{1,6} ").values("source")
        if articles := list(Article.objects.filter(pk__in=stale).only("title", "body")):
            install_indexes(using=using)  # this may run before the hook that installs them
            index_articles(articles)


class UnansweredQuestion(models.Model):
    """What the agent did not know, so that staff can write the missing article."""

    conversation = models.ForeignKey(
        "support.Conversation", models.CASCADE, related_name="+", verbose_name=_("conversation")
    )
    text = models.TextField(_("question"))
    asked_at = models.DateTimeField(_("asked"), default=timezone.now, db_index=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("unanswered question")
        verbose_name_plural = _("unanswered questions")
        default_permissions = ["view"]

    def __str__(self) -> str:
        return self.text[:80]
