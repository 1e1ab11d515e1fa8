from datetime import UTC, datetime
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from dispatcher.sdk import Call, Problem, action_from_schema, arguments_of
from dispatcher.sdk.schema import ActionSpec, InvalidCall, Reading
from dispatcher.translation.notation import signature

NOW = Reading(datetime(2027, 3, 10, tzinfo=UTC))


def spec_of(schema):
    return ActionSpec.of("x.tool", action_from_schema("tool", "A tool.", schema))


def sent(schema, /, **words):
    model = action_from_schema("tool", "A tool.", schema)
    values = ActionSpec.of("x.tool", model).resolve(Call(action="x.tool", parameters=words), NOW)
    return arguments_of(model(**values))


class Place(BaseModel):
    city: str
    within: "Place | None" = None


class Trip(BaseModel):
    to: Place
    seats: int = Field(1, ge=1, le=9, description="How many\npeople")
    budget: float | None = None
    cabin: Literal["economy", "first"] | None = None
    stops: list[str] = []
    days: list[int] = []
    direct: bool = False


def test_each_property_has_its_kind_and_only_what_was_given_is_sent():
    schema = Trip.model_json_schema()
    spec = spec_of(schema)
    assert {p.name: p.kind for p in spec.visible} == {
        "to": "nested",
        "seats": "number",
        "budget": "number",
        "cabin": "choice",
        "stops": "texts",
        "days": "nested",
        "direct": "flag",
    }
    assert [p.name for p in spec.visible if p.required] == ["to"]
    assert '"city":{"type":"string"}' in signature(spec)
    assert "How many people" in signature(spec)
    to = {"city": "Oslo", "within": None}
    assert sent(schema, to=to) == {"to": to}
    assert sent(
        schema,
        to='{"city": "Oslo"}',
        seats="two",
        cabin="First",
        stops="Bonn and Ulm",
        days="1, 2",
        direct=False,
    ) == {
        "to": {"city": "Oslo"},
        "seats": 2,
        "cabin": "first",
        "stops": ["Bonn", "Ulm"],
        "days": [1, 2],
        "direct": False,
    }


@pytest.mark.parametrize(
    "words", [{"seats": 10}, {"seats": 1.5}, {"cabin": "hold"}, {"to": {"town": "Oslo"}}, {"days": ["a"]}]
)
def test_a_value_outside_the_schema_is_refused(words):
    with pytest.raises(InvalidCall, match=next(iter(words))):
        sent(Trip.model_json_schema(), **{"to": {"city": "Oslo"}} | words)


def test_odd_names_go_out_as_they_came():
    names = ["a-b", "a_b", "a.b", "schema", "json", "model_config", "model_dump_to", "_id", "from", "2fa"]
    names += ["Config", "self", "__base__", "名前", "", "$filter", "copy"]
    schema = {"properties": {name: {"type": "string"} for name in names}}
    fields = list(spec_of(schema).parameters)
    assert all(field.isidentifier() for field in fields)
    values = {field: f"for {name}" for field, name in zip(fields, names, strict=True)}
    assert sent(schema, **values) == {name: f"for {name}" for name in names}
    assert action_from_schema("files.read-all", "", {}).__name__ == "files_read_all"


def test_a_required_default_is_sent_and_all_of_is_merged():
    base = {"properties": {"unit": {"type": "string", "default": "km"}}, "required": ["unit"]}
    schema = {"allOf": [{"$ref": "#/$defs/a~1b"}], "$defs": {"a/b": base}, "required": ["far"]}
    assert sent(schema, far=3) == {"unit": "km", "far": 3}


def test_patterns_are_not_run_and_outside_references_not_followed():
    properties = {"a": {"type": "string", "pattern": "(a+)+$"}, "b": {"$ref": "other.json#/properties/a"}}
    assert sent({"properties": properties}, a="a" * 99 + "!", b=1) == {"a": "a" * 99 + "!", "b": 1}
    assert signature(spec_of({"properties": {"a": {"enum": [{"$ref": "#/x"}]}}})) == "x.tool(a: {}) A tool."


def test_size_and_nesting_are_bounded():
    deep = {}
    for _ in range(5000):
        deep = {"type": "object", "properties": {"a": deep}}
    assert len(signature(spec_of(deep))) < 1000
    chain = {str(at): {"$ref": f"#/$defs/{at + 1}"} for at in range(5000)}
    assert sent({"properties": {"a": {"$ref": "#/$defs/0"}}, "$defs": chain}, a=1) == {"a": 1}
    bomb = {str(at): {"anyOf": [{"$ref": f"#/$defs/{at + 1}"}] * 9} for at in range(9)}
    for schema in (
        {"properties": {"a": {"$ref": "#/$defs/0"}}, "$defs": bomb},
        {"properties": {f"p{at}": {} for at in range(65)}},
        {"properties": {"a": {"enum": list(range(20_000))}}},
        {"type": "array"},
        [],
    ):
        with pytest.raises(Problem):
            spec_of(schema)


WORDS = st.sampled_from(
    "type properties required items enum const anyOf allOf $ref # default minimum description "  # noqa: SIM905
    "additionalProperties string array object null integer".split()
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(st.dictionaries(WORDS, JUNK, max_size=5), JUNK)
def test_a_malformed_schema_breaks_nothing(part, value):
    schema = {"properties": {"a": part}}
    assert signature(spec_of(schema)).startswith("x.tool(a")
    try:
        assert sent(schema, a=value).keys() <= {"a"}
    except InvalidCall as error:
        assert error.parameter == "a"  # noqa: PT017
