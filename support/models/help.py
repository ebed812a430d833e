import re
from collections.abc import Iterable
from typing import Any

from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from orders.search.models import Indexed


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
    def paragraphs(self) -> list[str]:
        return [text.strip() for text in re.split(r"\n\s*\n", self.body) if text.strip()]


class IndexedParagraph(Indexed):
    source = models.ForeignKey(Article, models.CASCADE, related_name="+")


def index_articles(articles: Iterable[Article]) -> None:
    """Call it after a bulk write, which does not go through `save`."""
    IndexedParagraph.replace({a.pk: [(a.title, text) for text in a.paragraphs] for a in articles})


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
