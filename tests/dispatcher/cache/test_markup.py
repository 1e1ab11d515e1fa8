import pytest

from dispatcher.cache.markup import MarkupError, parse_phrases, sample_values
from tests.support.actions import SPECS, call


def parse(text):
    return parse_phrases("house", text, SPECS)


def test_values_are_items_pieces_nested_or_implied():
    examples = parse("""
        # a comment
        [stock]
        stock [tea](items) and [rye bread](items)
        [nudge]
        [tomorrow](when) nudge me [at 5](when) to [call Ana](text)
        [heat]
        cooler by [10](amount) {direction=down} {on=true}
        [travel]
        go to [Oslo](first.city)
        [none]
        hello
    """)
    assert [example.calls for example in examples] == [
        (call("stock", items=["tea", "rye bread"]),),
        (call("nudge", when="tomorrow at 5", text="call Ana"),),
        (call("heat", amount="10", direction="down", on=True),),
        (call("travel", first={"city": "Oslo"}),),
        (),
    ]
    nudge = examples[1]
    assert [nudge.request[span.start : span.end] for span in nudge.spans] == ["tomorrow", "at 5", "call Ana"]


def test_alternatives_expand_and_share_their_line():
    examples = parse("[show]\n{show|open} {the|} [top](shelf) shelf")
    assert {example.request for example in examples} == {
        "show the top shelf",
        "show top shelf",
        "open the top shelf",
        "open top shelf",
    }
    assert {example.line for example in examples} == {2}


def test_sample_values_are_not_phrases():
    text = "[stock]\n<items> = tea | AA batteries\n<items> = jam"
    assert (parse(text), sample_values(text)) == ([], {"items": ["tea", "AA batteries", "jam"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nhello", "must follow a section"),
        ("\n[dance]", "no action “dance”"),
        ("[show]\nshow [top](rack)", "no parameter “rack”"),
        ("[show]\nshow [top(shelf)", "neither part of"),
        ("[show]\nshow [a](shelf) [b](shelf)", "takes one value"),
        ("[heat]\nheating [on](on)", "true or false"),
        ("[none]\nhi [there](text)", "has no parameters"),
        ("[none]\n" + "{a|b|c|d} " * 20, "more than 1000"),
    ],
)
def test_a_mistake_names_its_line(text, message):
    with pytest.raises(MarkupError, match=f"Line 2 .*{message}"):
        parse(text)
