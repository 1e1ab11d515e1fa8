import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from PIL import Image

from agents.photo import dates, index

LONG_AGO = datetime(2020, 2, 2, tzinfo=UTC).timestamp()


def picture(path, taken=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken
    Image.new("RGB", (8, 6)).save(path, exif=exif.tobytes())
    os.utime(path, (LONG_AGO, LONG_AGO))
    return path


def names(turn):
    return [row.picture.name for row in turn.steps[0].result.rows]


@pytest.mark.parametrize(
    ("name", "recorded", "expected"),
    [
        ("IMG_20250101_000000.jpg", "2024:06:15 18:30:00", "2024-06-15 18:30"),
        ("a.png", "2024:06:15 18:30:00", "2024-06-15 18:30"),
        ("a.webp", "2024:06:15 18:30:00", "2024-06-15 18:30"),
        ("PXL_20230704_101500123.jpg", "0000:00:00 00:00:00", "2023-07-04 10:15"),
        ("IMG-20230704-WA0007.jpg", None, "2023-07-04 00:00"),
        ("Screenshot 2023-07-04 at 2.15.00\u202fPM.png", None, "2023-07-04 14:15"),
        ("20230704123_n.jpg", None, "2020-02-02 00:00"),
    ],
)
def test_the_date_is_the_cameras_or_the_names_or_the_files(tmp_path, name, recorded, expected):
    assert dates.taken(picture(tmp_path / name, recorded), LONG_AGO, UTC) == datetime.fromisoformat(expected)


async def test_pictures_are_found_by_name_and_date_as_the_folder_changes(rote, tmp_path, monkeypatch):
    root = tmp_path / "My Pictures"
    picture(root / "Trips/Lisbon/IMG_1.jpg", "2027:03:07 23:59:59")
    picture(root / "Trips/BeachDay02.JPG", "2027:03:08 00:00:00")
    picture(root / "Screen Shot 2026-05-01 at 09.00.00.png")
    picture(root / ".cache/beach.jpg")
    (root / "broken.jpg").write_bytes(b"\xff\xd8\xff\xe1 nothing")
    (root / "Trips/loop").symlink_to(root)
    for folder in (root, root / "Trips", root / "Trips/Lisbon"):
        os.utime(folder, (LONG_AGO, LONG_AGO))
    assert "no folder" in (await rote.say(f"@photo folder {root}/none")).text
    assert (await rote.say(f"@photo folder {root}")).text == f"Found 4 pictures in {root}."

    listed, listing = [], index._list
    monkeypatch.setattr(index, "_list", lambda folder: listed.append(Path(folder).name) or listing(folder))
    assert names(await rote.say("show my photos from last week")) == ["IMG_1.jpg"]
    assert names(await rote.do("photo.findPictures", name="the beach days")) == ["BeachDay02.JPG"]
    assert len(names(await rote.do("photo.findPictures", screenshots=True, when="last year"))) == 1
    trips = await rote.do("photo.findPictures", name="trip")
    assert (names(trips), trips.steps[0].result.brief) == (
        ["BeachDay02.JPG", "IMG_1.jpg"],
        "Found 2 pictures.",
    )
    assert names(await rote.say("show the second one")) == ["IMG_1.jpg"]
    assert listed == []

    (root / "Trips/Lisbon/IMG_1.jpg").rename(root / "Trips/Lisbon/tram.jpg")
    assert names(await rote.do("photo.findPictures", name="lisbon")) == ["tram.jpg"]
    assert listed == ["Lisbon"]
    shutil.rmtree(root / "Trips")
    assert (await rote.do("photo.findPictures", name="trip")).text == f"No pictures named “trip” in {root}."
