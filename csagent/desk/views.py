from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from csagent.conversations.handoff import at_desk
from csagent.desk.groups import READ

SHOWN = 200


def queue(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm(READ):
        raise PermissionDenied
    rows = at_desk().select_related("customer", "claimed_by").order_by("queued_at")
    context = {
        **admin.site.each_context(request),
        "title": _("Live queue"),
        "waiting": rows.filter(desk="queued")[:SHOWN],
        "claimed": rows.filter(desk="claimed")[:SHOWN],
    }
    return render(request, "desk/queue.html", context)
