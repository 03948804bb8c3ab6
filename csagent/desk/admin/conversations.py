from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from csagent.conversations.models import Conversation
from csagent.desk import transcript
from csagent.desk.admin.base import STATE_LABELS, ReadOnlyAdmin, link


@admin.register(Conversation)
class ConversationAdmin(ReadOnlyAdmin):
    list_display = ["title", "customer", "state", "updated_at"]
    list_select_related = ["customer"]
    ordering = ["-updated_at"]
    search_fields = ["title", "=customer__external_id"]
    fields = [("buyer", "created_at", "turn")]
    change_form_outer_after_template = "desk/transcript.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return Conversation.objects.exclude(last_seq=0)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        context["entries"] = transcript.entries(context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    @display(description=_("state"), label=STATE_LABELS)
    def state(self, conversation: Conversation) -> tuple[str, str]:
        return conversation.turn, conversation.get_turn_display()

    @display(description=_("customer"))
    def buyer(self, conversation: Conversation) -> str:
        return link(conversation.customer)
