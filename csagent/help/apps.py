from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class HelpConfig(AppConfig):
    name = "csagent.help"
    verbose_name = _("Help articles")
