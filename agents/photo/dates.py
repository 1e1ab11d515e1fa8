"""When a picture was taken, by the clock of the place where it was."""

import re
import warnings
from contextlib import suppress
from datetime import datetime, tzinfo
from pathlib import Path

_EXIF_DETAILS, _TAKEN, _DIGITISED = 0x8769, 0x9003, 0x9004
# Fits EXIF's "2024:03:25 14:30:00", and names such as IMG_20240325_143000 or "2024-03-25 at 2.30.00 PM".
_MOMENT = re.compile(
    r"(?<![\da-f]{2})(?<!\d)((?:19|20)\d\d)([-:._]?)(\d\d)\2(\d\d)"
    r"(?:(?: at |[-_ T]?)(\d\d?)[-:._]?(\d\d)[-:._]?(\d\d)(?:\s?([AP])M)?|(?!\d))"
)

warnings.filterwarnings("ignore", module=r"PIL\.")  # It would print a line for each damaged or huge file.


def taken(path: Path, modified: float, zone: tzinfo | None) -> datetime:
    """What the camera recorded, or else a date in the name, or else when the file last changed."""
    return (
        _moment(_recorded(path))
        or _moment(path.stem)
        or datetime.fromtimestamp(max(modified, 0), zone).replace(tzinfo=None)
    )


def _recorded(path: Path) -> str:
    from PIL import Image

    # A damaged file can raise anything.
    with suppress(Exception), Image.open(path, formats=["JPEG", "PNG", "WEBP", "TIFF", "AVIF"]) as image:
        if image.format != "PNG" or "exif" in image.info:  # Otherwise every pixel is decoded to look for it.
            details = image.getexif().get_ifd(_EXIF_DETAILS)
            return str(details.get(_TAKEN) or details.get(_DIGITISED) or "")
    return ""


def _moment(text: str) -> datetime | None:
    if found := _MOMENT.search(text):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.group(1, 3, 4, 5, 6, 7))
        if found[8]:
            hour = hour % 12 + 12 * (found[8] == "P")
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second)
    return None
