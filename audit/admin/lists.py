"""Admin lists that open as quickly with a million rows as with a thousand."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, ClassVar

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact
from django.http import HttpRequest
from unfold.admin import ModelAdmin
from unfold.paginator import InfinitePaginator

from audit.admin.search import spellings_of, with_words

COUNTED = 2000


class WordSearch:
    """Searches `search_fields` as every staff search does: see `audit.admin.search`."""

    search_fields: ClassVar[Any]

    def get_search_results(self, request: HttpRequest, rows: QuerySet[Any], typed: str) -> Any:
        return with_words(rows, self.search_fields, typed), False


class LongList(ModelAdmin):
    # Indexed columns, an e-mail address in `Lower`. If one of them is just what was typed,
    # `search_fields` are not scanned.
    search_keys: Sequence[str | Lower] = ()
    show_full_result_count = False
    list_disable_select_all = True

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """Without a full count, the heading would offer "Show all" on a list that hides nothing."""
        page = super().get_changelist_instance(request)
        if not (page.query or page.get_filters_params()):
            page.full_result_count = page.result_count
        return page

    def get_paginator(self, request: HttpRequest, rows: Any, per_page: int, **more: Any) -> Any:
        """Past so many rows it stops counting, and offers the previous and the next page."""
        count = rows.order_by().values("pk")[: COUNTED + 1].count()
        if count > COUNTED:
            return InfinitePaginator(rows, per_page, **more)
        pages = Paginator(rows, per_page, **more)
        pages.count = count
        return pages

    def get_search_results(self, request: HttpRequest, rows: QuerySet[Any], typed: str) -> Any:
        if not typed.strip():
            return rows, False
        keys = [_is(key, typed.strip()) for key in self.search_keys]
        if held := [key for key in keys if key and rows.filter(key).exists()]:
            return rows.filter(reduce(or_, held)), False
        found = self.scan(request, rows, typed)
        # Otherwise the count and the page would each scan the table.
        few = list(found.order_by().values_list("pk", flat=True)[: COUNTED + 1])
        return rows.filter(pk__in=few) if len(few) <= COUNTED else found, False

    def scan(self, request: HttpRequest, rows: QuerySet[Any], typed: str) -> QuerySet[Any]:
        return with_words(rows, self.search_fields, typed)


def _is(key: str | Lower, typed: str) -> Q:
    if isinstance(key, str):
        return Q(**{f"{key}__in": spellings_of(typed)})
    return Q(Exact(key, Lower(Value(typed)))) if "@" in typed else Q()
