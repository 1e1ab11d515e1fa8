"""The time in the system's zone, which may change while the window runs."""

import sys
import time
from datetime import datetime, tzinfo
from functools import lru_cache

from tzlocal import reload_localzone

ZONE_HOLDS_SECONDS = 2


def system_clock() -> datetime:
    return datetime.now(_zone(int(time.time()) // ZONE_HOLDS_SECONDS))


@lru_cache(maxsize=1)
def _zone(_period: int) -> tzinfo:
    if sys.platform != "win32":
        time.tzset()
    return reload_localzone()
