"""The function-calling cycle: ask the model, run its calls, and ask again until it answers in words."""

import asyncio
import logging
import time
from uuid import UUID

from csagent import llm
from csagent.agent import calls, limits, steps
from csagent.agent.draft import Draft
from csagent.background import run_db
from csagent.llm import planner
from csagent.llm.types import Reply

log = logging.getLogger(__name__)


async def run_turn(conversation_id: UUID) -> None:
    """Returns when the turn is over, or is waiting for a worker or the customer, which wake it again."""
    while step := await run_db(steps.claim, conversation_id):
        started = time.monotonic()
        try:
            async with steps.keeping_lease(step):
                reply = await _think(step)
        except Exception:
            log.exception("A turn failed in conversation %s", conversation_id)
            await run_db(steps.fail, conversation_id, step.lease, step.saw)
            return
        quick_calls, carry_on = await run_db(steps.store, step, reply, time.monotonic() - started)
        await asyncio.gather(
            *(run_db(calls.execute, conversation_id, key, wake=False) for key in quick_calls)
        )
        if not carry_on:
            return


async def _think(step: steps.Step) -> Reply:
    if limits.out_of_steps(step.prompt.messages):
        return planner.wrap_up(step.prompt)
    with Draft(step.conversation_id) as draft:
        reply = await llm.answer(step.prompt, draft.show, unavailable=step.unavailable)
    if limits.is_runaway(step.prompt.messages, reply):
        ending = planner.wrap_up(step.prompt)
        ending.usage = reply.usage
        return ending
    return reply
