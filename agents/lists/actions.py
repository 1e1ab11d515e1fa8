"""What can be asked of lists."""

from typing import Annotated

from dispatcher.sdk import Action, Ask, Known

ListName = Annotated[str | None, Known("list")]
# The field named `list` hides the built-in inside these classes.
_Texts = list[str]


class CreateList(Action):
    """Create a new list."""

    list: Annotated[str, Ask("What should the list be called?")]
    items: Annotated[_Texts | None, Known("item")] = None


class AddItems(Action):
    """Add items to a list."""

    list: ListName = None
    items: Annotated[_Texts, Known("item"), Ask("What should I add?")]


class RemoveItems(Action):
    """Remove items from a list."""

    list: ListName = None
    items: Annotated[_Texts | None, Known("item")] = None
    all: bool | None = None


class CheckItems(Action):
    """Tick off items on a list as done."""

    list: ListName = None
    items: Annotated[_Texts | None, Known("item")] = None
    all: bool | None = None


class UncheckItems(Action):
    """Mark items on a list as not done."""

    list: ListName = None
    items: Annotated[_Texts | None, Known("item")] = None
    all: bool | None = None


class GetList(Action):
    """Show what is on a list, or whether one item is."""

    list: ListName = None
    item: Annotated[str | None, Known("item")] = None


class GetLists(Action):
    """Show which lists there are."""


class ClearList(Action):
    """Remove every item from a list."""

    list: ListName = None


class DeleteList(Action):
    """Delete a whole list."""

    list: ListName = None
    all: bool | None = None


class RenameList(Action):
    """Give a list a new name."""

    list: ListName = None
    to: Annotated[str, Ask("What should it be called?")]
