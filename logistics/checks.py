from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, register


@register()
def check_carriers(**options: Any) -> list[CheckMessage]:
    errors: list[CheckMessage] = []
    if settings.EASYPOST_API_KEY and not find_spec("easypost"):
        text = "EASYPOST_API_KEY is set but EasyPost's SDK is not installed."
        errors.append(Error(text, hint="Install csagent with its `easypost` extra.", id="logistics.E001"))
    if bool(settings.KUAIDI100_CUSTOMER) != bool(settings.KUAIDI100_KEY):
        text = "Only one of KUAIDI100_CUSTOMER and KUAIDI100_KEY is set."
        errors.append(Error(text, hint="Set both, or neither.", id="logistics.E002"))
    return errors
