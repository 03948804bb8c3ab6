from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class DeskConfig(AppConfig):
    name = "csagent.desk"
    verbose_name = _("Support")

    def ready(self) -> None:
        from csagent.desk.groups import create_groups

        post_migrate.connect(create_groups, sender=self)
