from pathlib import Path

from dispatcher.sdk import Effect
from dispatcher.turns import Status


async def test_create_extend_play_and_delete(rote, music):
    await rote.do("player.createPlaylist", playlist="Road trip", album="cello suites")
    await rote.do("player.play", artist="bjork")
    await rote.do("player.addToPlaylist", playlist="roadtrip")
    file = music / "Playlists" / "Road trip.m3u"
    lines = file.read_text("utf-8").replace("\\", "/").splitlines()
    assert lines == ["#EXTM3U", "../bach/b.mp3", "../bach/a.flac", "../jóga.m4a"]
    assert "already have" in (await rote.do("player.createPlaylist", playlist="road trip")).text

    assert "Road trip" in (await rote.do("player.getPlaylists")).text
    await rote.do("player.play", track="the first one")
    assert [Path(path).name for path in rote.host.playback.upcoming] == ["a.flac", "jóga.m4a"]

    card = await rote.propose("player.deletePlaylist", playlist="road trip")
    assert (card.effect, file.exists()) == (Effect.FINAL, True)
    await rote.accepted(card)
    assert not file.exists()
    assert (music / "jóga.m4a").exists()
    assert "no playlists" in (await rote.do("player.getPlaylists")).text


async def test_another_programs_playlist_plays_and_names_what_is_missing(rote, music):
    (music / "mix.m3u").write_text("abba.mp3\ngone.mp3\nhttps://radio.example/live.mp3\n")
    await rote.say("@player rescan")
    turn = await rote.do("player.play", artist="mix")
    assert "Dancing Queen" in turn.text
    assert "2 of its entries can't be found" in turn.text


async def test_two_playlists_of_one_name_are_a_question(rote, music):
    for folder in (music, music / "bach"):
        (folder / "best.m3u").write_text("#EXTM3U\n")
    await rote.say("@player rescan")
    asked = await rote.propose("player.deletePlaylist", playlist="best")
    [choice] = [choice for choice in asked.question.choices if "bach" in choice.label]
    await rote.accepted(await rote.dispatcher.answer(asked.id, choice.value))
    assert list(music.rglob("*.m3u")) == [music / "best.m3u"]


async def test_a_name_cannot_leave_the_folder(rote, music):
    for name in ("../../outside", "a\\b", ".hidden", "x" * 300):
        assert (await rote.do("player.createPlaylist", playlist=name)).status is Status.QUESTION
    assert not list(music.parent.rglob("*.m3u"))
