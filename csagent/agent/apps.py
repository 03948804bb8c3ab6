from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured


class AgentConfig(AppConfig):
    name = "csagent.agent"

    def ready(self) -> None:
        for module in settings.TOOL_MODULES:
            try:
                import_module(module)
            except ImportError as error:
                raise ImproperlyConfigured(
                    f"CSAGENT_TOOL_MODULES names {module!r}, which can't be imported: {error}. "
                    "Put the module in the directory that csagent runs from, or install it."
                ) from error
