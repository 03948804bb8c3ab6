from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from csagent.chat.frames import MAX_MESSAGE_CHARACTERS
from csagent.demo import showcase

# Whatever reaches the page, it can run no script and fetch nothing from another site.
CSP = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self' ws://{host} wss://{host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@require_safe
@never_cache
def chat(request: HttpRequest) -> HttpResponse:
    context = {
        "shop": settings.SHOP_NAME,
        "max_length": MAX_MESSAGE_CHARACTERS,
        "demo_customers": showcase.CUSTOMERS if settings.DEMO else None,
        "model": settings.MODEL,
    }
    response = render(request, "chat/chat.html", context)
    response["Content-Security-Policy"] = CSP.format(host=request.get_host())
    return response
