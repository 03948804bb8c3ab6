"""Messages in, one assistant message out: from the model, or else from the built-in planner."""

import logging
import time

from django.conf import settings
from django.utils import translation

from csagent.llm import planner
from csagent.llm.problems import ModelFailure
from csagent.llm.types import OnText, Problem, Prompt, Reply

log = logging.getLogger(__name__)

REST_SECONDS = 30


class Breaker:
    """After an outage the model is left alone for a while, and then one caller tries it."""

    def __init__(self) -> None:
        self.problem: Problem | None = None
        self.retry_at = 0.0

    def blocked_by(self) -> Problem | None:
        if self.problem and time.monotonic() >= self.retry_at:
            self.retry_at = time.monotonic() + REST_SECONDS
            return None
        return self.problem

    def record(self, outage: Problem | None) -> None:
        self.problem, self.retry_at = outage, time.monotonic() + REST_SECONDS


breaker = Breaker()


async def answer(prompt: Prompt, on_text: OnText, *, unavailable: Problem | None = None) -> Reply:
    with translation.override(prompt.language):
        problem = None
        if settings.MODEL and not (problem := unavailable or breaker.blocked_by()):
            from csagent.llm import client  # Importing the SDK takes a second.

            try:
                reply = await client.complete(prompt, on_text)
            except ModelFailure as failure:
                problem = failure.problem
                log.warning("The model failed, so the planner answers: %(error)s %(fix)s", problem)
                breaker.record(problem if failure.is_outage else None)
            else:
                breaker.record(None)
                return reply
        reply = planner.plan(prompt)
    reply.problem = problem
    await planner.stream(reply.text, on_text)
    return reply
