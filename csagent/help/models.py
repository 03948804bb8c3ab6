from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _


class Article(models.Model):
    title = models.CharField(_("title"), max_length=200)
    language = models.CharField(_("language"), max_length=10, choices=settings.LANGUAGES, default="en")
    # The model reads up to three of these at once.
    body = models.TextField(
        _("text"), max_length=4000, help_text=_("In Markdown. Keep to one topic, in up to 4,000 characters.")
    )
    keywords = models.CharField(
        _("search words"),
        max_length=500,
        blank=True,
        help_text=_("Other words that customers use for this topic. They are searched, and never shown."),
    )
    is_published = models.BooleanField(_("published"), default=True)
    is_demo = models.BooleanField(_("demo data"), default=False, editable=False)
    # Tells each process that its index is out of date.
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        verbose_name = _("help article")
        verbose_name_plural = _("help articles")
        ordering = ["id"]

    def __str__(self) -> str:
        return self.title

    @classmethod
    def current(cls) -> "models.QuerySet[Article]":
        """A shop that began as a demo never quotes the demo's policies."""
        return cls.objects.all() if settings.DEMO else cls.objects.filter(is_demo=False)
