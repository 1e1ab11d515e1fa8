"""Text that someone other than the user wrote."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, repr=False)
class Untrusted:
    """Mail, pages, imported titles, song tags. Not a `str`, so it cannot slip into a prompt.

    Local code may `reveal` it to match or show it. A model sees it only through `Model.digest`.
    """

    _text: str

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<untrusted text, {len(self._text)} characters>"

    def __str__(self) -> str:
        raise TypeError("Untrusted text cannot be used as a string. Call reveal() to show or match it.")


def shown(text: str | Untrusted) -> str:
    return text.reveal() if isinstance(text, Untrusted) else text
