from django.db import models
from django.utils.translation import gettext_lazy as _


class Article(models.Model):
    slug = models.CharField(_("slug"), max_length=200, unique=True)
    title = models.CharField(_("title"), max_length=200)
    body = models.TextField(_("body"))

    class Meta:
        ordering = ["title"]
        verbose_name = _("help article")
        verbose_name_plural = _("help articles")

    def __str__(self) -> str:
        return self.title
