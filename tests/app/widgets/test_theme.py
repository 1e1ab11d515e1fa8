import tomllib
from importlib.resources import files

import pytest
from PySide6.QtGui import QColor

THEMES = tomllib.loads((files("resources") / "styles" / "colors.toml").read_text(encoding="utf-8"))


def contrast(*colors):
    """As WCAG defines it."""

    def luminance(color):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(color).getRgbF()
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, colors))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("theme", THEMES)
def test_all_text_stands_out_from_its_background(theme):
    colors = THEMES[theme]
    for ink in ("text", "muted", "link", "warning", "danger"):
        for paper in ("chrome", "page", "card", "sunken", "tint"):
            assert contrast(colors[ink], colors[paper]) >= 4.5, (ink, paper)
    assert contrast("white", colors["accent"]) >= 4.5
