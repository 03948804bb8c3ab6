"""Folding each conversation's new events into its digest."""

import unicodedata
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from csagent.conversations.models import Conversation, Event
from csagent.desk import claims
from csagent.desk.models import Digest

Outcome = Digest.Outcome

BATCH = 200
FIELDS = [field.name for field in Digest._meta.concrete_fields if not field.primary_key]
DONE = {"cancel_order": Outcome.CANCELLED, "refund_order": Outcome.REFUNDED}


def folded(text: str) -> str:
    """Done once here, because a search that ignores case is several times slower."""
    return unicodedata.normalize("NFKC", text).casefold()


@transaction.atomic
def catch_up(**only: object) -> bool:
    """One batch, in the same few queries whatever its size. True if there may be more."""
    behind = Conversation.objects.filter(is_digested=False, **only).order_by("updated_at")
    conversations = list(behind.select_for_update(no_key=True, skip_locked=True)[:BATCH])
    if not conversations:
        return False
    digests = {c.pk: Digest(conversation=c, day=timezone.localdate(c.created_at)) for c in conversations}
    digests |= Digest.objects.select_for_update().in_bulk(digests)
    new = Q(*(Q(conversation=pk, seq__gt=digest.seq) for pk, digest in digests.items()), _connector=Q.OR)
    for event in Event.objects.filter(new):
        _add(digests[event.conversation_id], event)
    Digest.objects.bulk_create(
        digests.values(), update_conflicts=True, unique_fields=["conversation"], update_fields=FIELDS
    )
    Conversation.objects.filter(pk__in=digests).update(is_digested=True)
    return len(conversations) == BATCH


def mark_reviewed(conversation: Conversation, actor: str) -> None:
    catch_up(pk=conversation.pk)
    Digest.objects.filter(pk=conversation.pk).update(reviewed_by=actor)


def _add(digest: Digest, event: Event) -> None:
    data = event.data
    digest.seq = event.seq
    digest.text += "".join(f"{n}\n" for n in map(folded, event.order_numbers) if n not in digest.text)
    claims.learn(digest.facts, event)
    _time_wait(digest, event)
    match event.type:
        case "message":
            digest.text += f"{folded(data['text'])}\n"
            digest.reviewed_by = "" if data["role"] == "customer" else digest.reviewed_by
        case "step":
            digest.tokens += sum(
                max(event.detail["usage"].get(kind, 0), 0) for kind in ("prompt", "completion")
            )
            digest.is_flagged |= bool(claims.false_claim(digest.facts, event))
        case "tool":
            digest.tool_errors += data["state"] == "failed"
        case "desk":
            digest.was_handed_off = digest.needed_staff = True
        case "rating":
            digest.rating = data["score"]
        case "action":
            digest.needed_staff |= data["state"] == "awaiting_staff"
            digest.outcome = _outcome(digest.outcome, data["tool"], data["state"])
        case "turn" if digest.outcome in (Outcome.ANSWERED, Outcome.FAILED):
            digest.outcome = Outcome.FAILED if data["state"] == "failed" else Outcome.ANSWERED


def _outcome(so_far: str, tool: str, state: str) -> str:
    if state == "done":
        return DONE[tool]
    if so_far in DONE.values():
        return so_far
    return (
        Outcome.OPEN if state in ("proposed", "watching", "awaiting_staff", "running") else Outcome.UNCHANGED
    )


def _time_wait(digest: Digest, event: Event) -> None:
    if event.data.get("role") == "customer" and not event.detail:
        digest.asked_at = digest.asked_at or event.at
    elif event.type == "turn" and event.data["state"] != "running" and digest.asked_at:
        digest.waits += 1
        digest.waited_ms += (event.at - digest.asked_at) // timedelta(milliseconds=1)
        digest.asked_at = None
