import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "csagent.settings")
http = get_asgi_application()

# These import models, so they follow Django's set-up.
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.urls import path  # noqa: E402

from csagent.chat.consumer import ChatConsumer  # noqa: E402
from csagent.lifespan import lifespan  # noqa: E402

# The chat socket is opened by a token, never a cookie, so another site gains nothing by connecting to it.
sockets = URLRouter([path("ws/chat/", ChatConsumer.as_asgi())])  # type: ignore[arg-type, list-item]
application = ProtocolTypeRouter({"http": http, "websocket": sockets, "lifespan": lifespan})
