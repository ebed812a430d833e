from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin

from audit.admin.concurrent_edits import MergesEdits
from audit.admin.edits import Audited
from audit.admin.lists import LongList, WordSearch
from audit.admin.read_only import ReadOnly
from support.knowledge.policy_talk import contradicts_policy
from support.models import Article, Policy
from support.models.help import UnansweredQuestion


class ArticleForm(forms.ModelForm[Article]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "slug" in self.fields:
            self.fields["slug"].required = False

    def clean_slug(self) -> str:
        """The page suggests one only for a title that it can spell in Latin letters."""
        title = self.cleaned_data.get("title", "")
        if slug := self.cleaned_data["slug"] or slugify(title, allow_unicode=True):
            return str(slug)
        raise forms.ValidationError(self.fields["slug"].error_messages["required"])


@admin.register(Article)
class ArticleAdmin(WordSearch, Audited, MergesEdits, ModelAdmin):
    form = ArticleForm
    list_display = ["title", "slug"]
    search_fields = ["title", "body"]
    fields = ["title", "slug", "body"]
    prepopulated_fields = {"slug": ["title"]}

    def save_model(self, request: HttpRequest, article: Any, form: Any, change: Any) -> None:
        super().save_model(request, article, form, change)
        policy = Policy.current()
        for text in article.paragraphs:
            if contradicts_policy(article.title, text, policy):
                warning = _(
                    "Without Claude, the agent will not quote “%(text)s”, because the return "
                    "window and the refund limits come from the policy."
                )
                self.message_user(request, warning % {"text": text[:200]}, "warning")


@admin.register(UnansweredQuestion)
class UnansweredQuestionAdmin(ReadOnly, LongList):
    list_display = fields = ["text", "asked_at", "conversation"]
    list_filter = ["asked_at"]
    list_select_related = ["conversation"]
    search_fields = ["text"]
