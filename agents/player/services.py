"""The streaming services where a search can be opened."""

from typing import Literal
from urllib.parse import quote

from dispatcher.sdk import Button, Setting

Service = Literal["youtube", "youtube-music", "spotify", "apple", "deezer", "tidal", "soundcloud", "bandcamp"]

SEARCHES = {
    "youtube": ("YouTube", "https://www.youtube.com/results?search_query="),
    "youtube-music": ("YouTube Music", "https://music.youtube.com/search?q="),
    "spotify": ("Spotify", "https://open.spotify.com/search/"),
    "apple": ("Apple Music", "https://music.apple.com/search?term="),
    "deezer": ("Deezer", "https://www.deezer.com/search/"),
    "tidal": ("Tidal", "https://tidal.com/search?q="),
    "soundcloud": ("SoundCloud", "https://soundcloud.com/search?q="),
    "bandcamp": ("Bandcamp", "https://bandcamp.com/search?q="),
}

chosen_service = Setting[str]("player.service", Service, "youtube")


def search_button(service: str, words: str) -> Button:
    name, address = SEARCHES[service]
    return Button(label=f"Search on {name}", link=address + quote(words, safe=""))
