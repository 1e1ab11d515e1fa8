"""The time in the system's zone, which may change while the window runs."""

import copy
import os
import pickle
import sys
import time
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import Path
from zoneinfo import ZoneInfo

from tzlocal import reload_localzone

ZONE_HOLDS_SECONDS = 2


class _FileZone(ZoneInfo):
    """Turns are copied with their times, which `ZoneInfo` allows only for a zone that it can look up."""

    def __deepcopy__(self, memo: object) -> "_FileZone":
        return self


def system_clock() -> datetime:
    return datetime.now(_zone(int(time.time()) // ZONE_HOLDS_SECONDS))


@lru_cache(maxsize=1)
def _zone(_period: int) -> tzinfo:
    if sys.platform != "win32":
        time.tzset()
    zone = reload_localzone()
    try:
        return copy.deepcopy(zone)
    except pickle.PicklingError:  # It was read from a file that is not in the zone database.
        named = Path(os.environ.get("TZ", "").removeprefix(":"))
        with (named if named.is_absolute() else Path("/etc/localtime")).open("rb") as file:
            return _FileZone.from_file(file, key=str(zone))
