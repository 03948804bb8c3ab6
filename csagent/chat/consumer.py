"""The customer's socket. It stores what arrives and returns: turns run elsewhere, and outlive it."""

import asyncio
import json
import logging
from typing import Any
from uuid import UUID

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import DatabaseError, InterfaceError
from django.utils import translation
from django.utils.translation import gettext as _

from csagent.background import run_db
from csagent.chat import frames, limits, services
from csagent.chat.frames import FrameError
from csagent.chat.identity import Identity, read_token
from csagent.conversations.feed import Feed, feeds
from csagent.conversations.models import Conversation

log = logging.getLogger(__name__)

ANOTHER_CUSTOMER = 4403
NO_HELLO = 4408
HELLO_SECONDS = 60


class ChatConsumer(AsyncWebsocketConsumer):
    # The process has one subscription for all of its sockets. See conversations.bus.
    channel_layer_alias = "none"

    identity: Identity | None = None
    feed: Feed | None = None
    language = "en"
    # Whose limits the socket counts against.
    who = ""

    async def dispatch(self, message: dict[str, Any]) -> None:
        # The inherited one first visits the thread that all sockets share, to close connections we never use.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self.patience = asyncio.create_task(self._close_if_silent())
        await self.accept()

    async def _close_if_silent(self) -> None:
        await asyncio.sleep(HELLO_SECONDS)
        await self.close(NO_HELLO)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.address = (scope.get("client") or ["unknown"])[0]
        try:
            await super().__call__(scope, receive, send)
        finally:  # Also after a fault, when `disconnect` is never called.
            self.patience.cancel()
            self._leave()

    def _leave(self) -> None:
        if self.feed:
            feeds.remove(self.feed)
        if self.who:
            limits.close_socket(self.who)
        self.feed, self.who = None, ""

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        frame = None
        with translation.override(self.language):
            try:
                frame = frames.parse(text_data)
                await self._handle(frame)
            except FrameError as error:
                await self._refuse(error, frame)
            except Conversation.DoesNotExist:
                await self._refuse(FrameError("conversation_not_found", services.NO_CONVERSATION), frame)
            except (DatabaseError, InterfaceError):
                log.exception("A frame could not be stored")
                await self._refuse(
                    FrameError("unavailable", _("That didn't get through. Please try again.")), frame
                )

    async def _handle(self, frame: frames.Frame) -> None:
        if isinstance(frame, frames.Ping):
            await self._send_frame({"type": "pong"})
        elif isinstance(frame, frames.Hello):
            await self._hello(frame)
        elif self.identity is None or self.feed is None:
            raise FrameError("hello_first", _("The first frame must be hello."))
        else:
            self.identity.require_current()
            limits.count_frame(self.who, is_message=isinstance(frame, frames.Message))
            await run_db(services.handle, self.identity, UUID(self.feed.conversation), self.address, frame)

    async def _hello(self, hello: frames.Hello) -> None:
        if hello.language:
            self.language = "zh-hans" if hello.language.lower().startswith("zh") else "en"
            translation.activate(self.language)
        identity = read_token(hello.token)
        if self.identity and self.feed:
            if identity.subject != self.identity.subject:
                self._leave()
                await self.close(ANOTHER_CUSTOMER)
                return
            self.identity = identity
            await self._send_frame({"type": "ready", "conversation": self.feed.conversation})
            return
        who = f"customer:{identity.subject}" if identity.subject else f"guest:{self.address}"
        limits.count_frame(who, is_message=False)
        self._leave()
        limits.open_socket(who)
        self.who = who
        conversation = await run_db(services.open_conversation, identity, hello, self.language)
        self.patience.cancel()
        self.identity = identity
        await self._send_frame(
            {"type": "ready", "conversation": str(conversation.pk), "last_seq": conversation.last_seq}
        )
        self.feed = Feed(str(conversation.pk), min(hello.after, conversation.last_seq), self._send_frame)
        self.feed.is_muted = conversation.desk == Conversation.Desk.CLAIMED
        feeds.add(self.feed)

    async def _refuse(self, error: FrameError, frame: frames.Frame | None) -> None:
        about = error.id or getattr(frame, "id", None) or getattr(frame, "action", None)
        await self._send_frame(
            {"type": "error", "code": error.code, "message": str(error.message), "id": about and str(about)}
        )

    async def _send_frame(self, frame: dict[str, Any]) -> None:
        await self.send(json.dumps(frame, ensure_ascii=False))
