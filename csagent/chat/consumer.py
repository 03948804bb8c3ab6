"""The customer's socket. It stores what arrives and returns: turns run elsewhere, and outlive it."""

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
from csagent.chat import frames, services
from csagent.chat.frames import FrameError
from csagent.chat.identity import Identity, read_token
from csagent.conversations.feed import Feed, feeds
from csagent.conversations.models import Conversation

log = logging.getLogger(__name__)

ANOTHER_CUSTOMER = 4403


class ChatConsumer(AsyncWebsocketConsumer):
    # The process has one subscription for all of its sockets. See conversations.bus.
    channel_layer_alias = "none"

    identity: Identity | None = None
    feed: Feed | None = None
    language = "en"

    async def dispatch(self, message: dict[str, Any]) -> None:
        # The inherited one first visits the thread that all sockets share, to close connections we never use.
        await getattr(self, get_handler_name(message))(message)

    async def disconnect(self, code: int) -> None:
        if self.feed:
            feeds.remove(self.feed)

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
            if isinstance(frame, frames.Message):
                await run_db(services.receive_message, UUID(self.feed.conversation), frame)
            elif isinstance(frame, frames.Decide):
                await run_db(services.decide, self.identity, frame)
            else:
                await run_db(services.give_return_tracking, self.identity, frame)

    async def _hello(self, hello: frames.Hello) -> None:
        if hello.language:
            self.language = "zh-hans" if hello.language.lower().startswith("zh") else "en"
            translation.activate(self.language)
        identity = read_token(hello.token)
        if self.identity and self.feed:
            if identity.subject != self.identity.subject:
                feeds.remove(self.feed)
                self.feed = None
                await self.close(ANOTHER_CUSTOMER)
                return
            self.identity = identity
            await self._send_frame({"type": "ready", "conversation": self.feed.conversation})
            return
        conversation = await run_db(services.open_conversation, identity, hello, self.language)
        self.identity = identity
        await self._send_frame(
            {"type": "ready", "conversation": str(conversation.pk), "last_seq": conversation.last_seq}
        )
        self.feed = Feed(str(conversation.pk), min(hello.after, conversation.last_seq), self._send_frame)
        feeds.add(self.feed)

    async def _refuse(self, error: FrameError, frame: frames.Frame | None) -> None:
        about = error.id or getattr(frame, "id", None) or getattr(frame, "action", None)
        await self._send_frame(
            {"type": "error", "code": error.code, "message": str(error.message), "id": about and str(about)}
        )

    async def _send_frame(self, frame: dict[str, Any]) -> None:
        await self.send(json.dumps(frame, ensure_ascii=False))
