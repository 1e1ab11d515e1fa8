"""A page's manifest of skills. Someone else wrote it, so its size and its every part are checked."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from dispatcher.sdk import Action, Problem, action_from_schema, one_line


def _visible(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it holds a character that the user could not see")
    return text


Name = Annotated[str, Field(pattern=r"^[a-z][a-zA-Z0-9]{0,39}$")]
Description = Annotated[str, Field(min_length=1, max_length=300), AfterValidator(_visible)]


class Skill(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: Name
    description: Description
    parameters: dict[str, Any] = {}

    def action(self) -> type[Action]:
        return action_from_schema(self.name, self.description, self.parameters)

    def in_full(self) -> str:
        """All that a model could be told of it. JSON's escapes bring unseen characters to light."""
        schema = f" Parameters: {json.dumps(self.parameters)}" if self.parameters else ""
        return f"{self.name}: {self.description}{schema}"


class Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: Name
    description: Description
    skills: Annotated[list[Skill], Field(min_length=1, max_length=40)]


def parse(text: str) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise _faulty(".".join(map(str, first["loc"])) or "the whole", first["msg"]) from None
    seen = set()
    for skill in manifest.skills:
        if skill.name.lower() in seen:
            raise _faulty(skill.name, "Two skills have this name.")
        seen.add(skill.name.lower())
        try:
            skill.action()
        except Problem as problem:
            raise _faulty(skill.name, problem.text) from None
    return manifest


def _faulty(place: str, fault: str) -> Problem:
    return Problem(f"This page's manifest of skills is faulty. In {one_line(place)}: {one_line(fault)}")
