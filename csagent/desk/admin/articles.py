from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from csagent.help.models import Article


@admin.register(Article)
class ArticleAdmin(ModelAdmin):
    list_display = ["title", "language", "is_published", "updated_at"]
    list_filter = ["language", "is_published"]
    search_fields = ["title", "keywords", "body"]
    fields = ["title", "language", "body", "keywords", "is_published"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Article]:
        return Article.current()
