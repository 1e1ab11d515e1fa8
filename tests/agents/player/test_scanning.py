import asyncio
import os
import sys

from agents.player import scanning
from dispatcher.events import Progressed
from dispatcher.turns import Status
from tests.support.music import write_wav


async def titles(rote, **words):
    result = (await rote.do("player.search", **words)).steps[0].result
    return sorted(row.title for row in result.rows) if result else []


async def test_a_rescan_follows_the_folder(rote, music):
    write_wav(music / "new.wav", title="Old Name", artist="Zed")
    (music / "abba.mp3").unlink()
    await rote.say("@player rescan")
    assert await titles(rote, artist="abba") == []
    write_wav(music / "new.wav", title="A Newer Name", artist="Zed")
    await rote.say("@player rescan")
    assert await titles(rote, artist="Zed") == ["A Newer Name"]


async def test_untagged_and_odd_files_stop_nothing(rote, tmp_path):
    folder = tmp_path / "odd"
    write_wav(folder / "Nina Simone" / "Pastel Blues" / "09 - Sinnerman.wav")
    (folder / "broken.MP3").write_bytes(b"ID3\xff\xff not audio")
    (folder / "._broken.mp3").write_bytes(b"a Mac's resource fork")
    (folder / "cover.jpg").touch()
    if sys.platform == "linux":
        (folder / "loop").symlink_to(folder)
        (folder / "dangling.mp3").symlink_to(folder / "nowhere")
        (folder / os.fsdecode(b"latin\xe9.mp3")).touch()
        os.mkfifo(folder / "pipe.mp3")
    assert "2 songs" in (await rote.say(f"@player folder {folder}")).text
    assert await titles(rote, artist="nina simone", album="pastel blues") == ["Sinnerman"]


async def test_a_folder_that_cannot_be_opened_keeps_the_index(rote, music):
    assert (await rote.say(f"@player folder {music / 'typo'}")).status is Status.FAILED
    music.rename(music.with_name("unplugged"))
    assert "can't open the folder" in (await rote.say("@player rescan")).text
    assert await titles(rote, artist="abba") == ["Dancing Queen"]


async def test_the_form_chooses_another_folder(rote, music):
    rote.host.form_answers.append({"folder": str(music / "bach")})
    await rote.say("@player folder")
    assert await titles(rote) == ["Allemande", "Prélude"]


async def test_the_window_finishes_a_long_scan_in_the_background(rote, generated, monkeypatch):
    monkeypatch.setattr(scanning, "BATCH", 3)
    events = []
    rote.dispatcher.events.subscribe(events.append)
    assert "background" in (await rote.say(f"@player folder {generated}")).text
    assert "still indexing" in (await rote.do("player.play", artist="abba")).text
    rote.start_services()
    async with asyncio.timeout(20):
        while not any("Indexed 7 songs" in event.turn.text for event in events if hasattr(event, "turn")):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    progress = [event.done for event in events if isinstance(event, Progressed) and "music" in event.label]
    assert progress == [0, 3, 6, 7]
    assert len(await titles(rote)) == 7


async def test_with_no_window_the_command_does_the_whole_scan(rote, generated, monkeypatch):
    monkeypatch.setattr(scanning, "BATCH", 3)
    rote.host.running = False
    await rote.say(f"@player folder {generated}")
    assert len(await titles(rote)) == 7
