"""What can be asked about books."""

from typing import Annotated, Literal

from pydantic import Field

from dispatcher.sdk import Action, Known, Leaning, When

Sort = Literal[
    "best", "worst", "shortest", "longest", "newest", "oldest", "recent", "added", "title", "author"
]
Pages = Annotated[int | None, Field(ge=0, le=1_000_000)]
Stars = Annotated[float | None, Field(ge=1, le=5)]
Year = Annotated[int | None, Field(ge=-9999, le=9999)]


class Wanted(Action):
    shelf: Annotated[str | None, Known("shelf")] = None
    """Such as unread, read, to-read or currently-reading."""
    author: Annotated[str | None, Known("author")] = None
    title: str | None = None
    """Words of the title, or an ISBN."""
    under: Pages = None
    """Fewer pages than this."""
    over: Pages = None
    """More pages than this."""
    stars: Stars = None
    least: Stars = None
    """At least this many stars."""
    when: Annotated[When | None, Leaning.PAST] = None
    """When it was read."""
    before: Year = None
    """Published before this year."""
    after: Year = None
    """Published after this year."""


class FindBooks(Wanted):
    """Show books from the user's own library, filtered and sorted."""

    sort: Sort | None = None
    top: Annotated[int | None, Field(ge=1)] = None
    """How many to show."""


class CountBooks(Wanted):
    """Count books in the user's own library."""
