from pathlib import Path

from PIL import Image

from tests.support.desktop import Desktop, wait
from tests.support.display import virtual_display


def test_a_terminal_borrows_the_windows_screen_and_camera(tmp_path):
    album = tmp_path / "pictures"
    album.mkdir()
    with virtual_display("1100x800") as variables, Desktop(variables) as desktop:
        desktop.ask(f"@photo folder {album}")
        assert "window is not running, so there is nothing to take a photo" in desktop.ask("take a photo")
        assert not list(album.iterdir())

        desktop.launch_ready()
        wait(lambda: desktop.window("Rote"))
        answer = desktop.ask("take a screenshot")
        [shot] = album.glob("Screenshots/*.png")
        assert str(shot) in answer
        with Image.open(shot) as image:
            assert image.size == (1100, 800)
            assert image.getpixel((550, 400)) != image.getpixel((1099, 799))  # The window, and the desktop.
        assert str(shot) in desktop.ask("show my last screenshot")

        if not list(Path("/dev").glob("video*")):  # A real camera is left alone.
            assert "There is no camera." in desktop.ask("take a photo")
        assert desktop.errors.read_text() == ""
