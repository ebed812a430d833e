from django.contrib import admin
from unfold.admin import ModelAdmin

from support.models import Article


@admin.register(Article)
class ArticleAdmin(ModelAdmin):
    list_display = ["title", "slug"]
    search_fields = ["title", "body"]
    fields = ["title", "slug", "body"]
    prepopulated_fields = {"slug": ["title"]}
