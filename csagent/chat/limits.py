"""What one customer, or one guest's address, may take from this web process."""

import time
from collections import Counter, OrderedDict, deque

from django.conf import settings
from django.utils.translation import gettext as _

from csagent.chat.frames import FrameError

# Decisions, ratings and reconnections are cheap beside a model call, so they get more room.
OTHER_FRAMES_A_MESSAGE = 5

sockets: Counter[str] = Counter()
_recent: OrderedDict[tuple[str, bool], deque[float]] = OrderedDict()


def count_frame(who: str, *, is_message: bool) -> None:
    limit = settings.MESSAGES_PER_MINUTE * (1 if is_message else OTHER_FRAMES_A_MESSAGE)
    if not limit:
        return
    now, key = time.monotonic(), (who, is_message)
    while _recent and next(iter(_recent.values()))[-1] < now - 60:
        _recent.popitem(last=False)
    times = _recent.setdefault(key, deque(maxlen=limit))
    if len(times) == limit and times[0] > now - 60:
        raise FrameError("rate_limited", _("That is a lot of messages. Please wait a minute."))
    times.append(now)
    _recent.move_to_end(key)


def open_socket(who: str) -> None:
    if 0 < settings.SOCKETS_PER_CUSTOMER <= sockets[who]:
        raise FrameError("too_many_sockets", _("This chat is open in too many windows. Please close some."))
    sockets[who] += 1


def close_socket(who: str) -> None:
    sockets[who] -= 1
    if not sockets[who]:
        del sockets[who]
