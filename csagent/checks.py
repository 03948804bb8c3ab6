"""A wrong setting is reported at start-up, with its fix."""

from importlib.util import find_spec
from typing import Any

from babel.numbers import is_currency
from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning, register


@register()
def check_settings(**options: Any) -> list[CheckMessage]:
    faults = [
        (
            settings.MODEL_API_KEY and not settings.MODEL,
            Warning(
                "OPENAI_API_KEY is set but CSAGENT_MODEL is not, so the rule-based planner answers.",
                hint="Set CSAGENT_MODEL to a model's name.",
                id="csagent.W001",
            ),
        ),
        (
            0 < len(settings.IDENTITY_SECRET) < 32,
            Warning(
                "CSAGENT_IDENTITY_SECRET is short enough to be guessed from a token.",
                hint="Use 32 random characters or more.",
                id="csagent.W002",
            ),
        ),
        (
            not is_currency(settings.CURRENCY),
            Error(
                f"CSAGENT_CURRENCY is {settings.CURRENCY!r}, which is not a currency.",
                hint="Use an ISO 4217 code, such as CNY or USD.",
                id="csagent.E001",
            ),
        ),
        (
            settings.STRIPE_API_KEY and not find_spec("stripe"),
            Error(
                "STRIPE_API_KEY is set but Stripe's SDK is not installed.",
                hint="Install csagent with its `stripe` extra.",
                id="csagent.E002",
            ),
        ),
        (
            not isinstance(settings.MODEL_EXTRA_BODY, dict),
            Error(
                "CSAGENT_MODEL_EXTRA_BODY is not a JSON object.",
                hint='For example: {"temperature": 0}',
                id="csagent.E003",
            ),
        ),
    ]
    return [message for is_wrong, message in faults if is_wrong]
