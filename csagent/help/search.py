"""Finding the articles that answer a question."""

from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import Case, QuerySet, When

from csagent.help.models import Article

if TYPE_CHECKING:
    from csagent.help.index import Index

MAX_ARTICLES = 3
MAX_TITLES = 40
MAX_QUESTION = 2000


def search(question: str, language: str) -> list[Article]:
    """The good matches, best first: in this language, or else in another."""
    for code in sorted(dict(settings.LANGUAGES), key=lambda code: code != language):
        versions = tuple(_published().filter(language=code).values_list("pk", "updated_at"))
        if versions and (found := _index(versions).search(question[:MAX_QUESTION])):
            return found[:MAX_ARTICLES]
    return []


def titles(language: str) -> list[str]:
    """What there is to read, with this language first."""
    ordered = _published().order_by(Case(When(language=language, then=0), default=1), "pk")
    return list(ordered.values_list("title", flat=True)[:MAX_TITLES])


def _published() -> QuerySet[Article]:
    return Article.current().filter(is_published=True)


@lru_cache(maxsize=2 * len(settings.LANGUAGES))
def _index(versions: tuple[tuple[int, datetime], ...]) -> "Index":
    """Keyed by what the database holds now, so every process sees an edit without being told."""
    from csagent.help.index import Index  # It imports numpy.

    return Index(list(Article.objects.in_bulk([pk for pk, _ in versions]).values()))
