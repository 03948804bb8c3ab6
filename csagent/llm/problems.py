"""The ways in which a model call fails, each with its fix."""

import re

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from csagent.llm.types import Problem

FIXES = {
    "key": _("Check OPENAI_API_KEY, and that it belongs to the server at OPENAI_BASE_URL."),
    "not_found": _("Check the name in CSAGENT_MODEL, and that OPENAI_BASE_URL has its /v1 path."),
    "balance": _("The provider's balance or quota is spent. Top it up."),
    "rate": _("The provider is limiting requests. Raise the account's limit."),
    "network": _("Check OPENAI_BASE_URL, and that the server is running."),
    "server": _("The provider is failing. The model is tried again shortly."),
    "timeout": _("The model was too slow. Raise CSAGENT_MODEL_TIMEOUT, or use a faster model."),
    "incomplete": _("The reply broke off. Check the model's token limit, and any proxy in front of it."),
    "markup": _("The server sends tool calls as text. Turn on its tool-call parser."),
    "filtered": _("The provider's content filter refused a message. It is left out from now on."),
    "rejected": _(
        "Check that the model supports tools. CSAGENT_MODEL_EXTRA_BODY adds or removes request fields."
    ),
    "budget": _("Raise CSAGENT_DAILY_TOKENS, or wait for tomorrow."),
}
RETRIED = {"rate", "network", "server", "incomplete", "markup"}
# The rest would meet the next customer too.
OF_ONE_REQUEST = {"filtered", "rejected", "markup"}

FILTERED = re.compile(r"content.?(filter|policy|exists risk)|inspection|inappropriate|moderation|敏感", re.I)
SPENT = re.compile(r"insufficient|balance|billing|arrear|余额|欠费", re.I)


def problem(kind: str, error: str) -> Problem:
    # Some servers echo the key in their complaint. A short one is a placeholder for a local server.
    if len(settings.MODEL_API_KEY) >= 8:
        error = error.replace(settings.MODEL_API_KEY, "[key]")
    return {"kind": kind, "error": error[:500], "fix": str(FIXES[kind])}


class ModelFailure(Exception):
    def __init__(self, kind: str, error: str, retry_after: float = 0) -> None:
        super().__init__(error)
        self.kind = kind
        self.problem = problem(kind, error)
        self.retry_after = retry_after
        self.is_outage = kind not in OF_ONE_REQUEST


def kind_of_status(status: int, body: str) -> str:
    if status == 402 or (status in (400, 403, 429) and SPENT.search(body)):
        return "balance"
    if status in (400, 403, 451) and FILTERED.search(body):
        return "filtered"
    if status >= 500 or status in (408, 409):
        return "server"
    return {401: "key", 403: "key", 404: "not_found", 405: "not_found", 429: "rate"}.get(status, "rejected")
