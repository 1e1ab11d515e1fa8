"""All that an agent imports."""

from dispatcher.sdk.accounts import SignIn
from dispatcher.sdk.actions import Action, Ask, Call, Effect, Hidden, Known, Prose
from dispatcher.sdk.agent import Agent
from dispatcher.sdk.commands import Rest
from dispatcher.sdk.context import Context
from dispatcher.sdk.declarations import parse_declaration
from dispatcher.sdk.files import FENCE, export, read_table, read_text, write_file, write_table
from dispatcher.sdk.host import AudioOrder, Form, FormField, Host, Playback
from dispatcher.sdk.json_schema import action_from_schema, arguments_of
from dispatcher.sdk.mixer import step_volume, system_volume
from dispatcher.sdk.modes import Flow, Mode, Prompt, Slot, Step
from dispatcher.sdk.moving import shift_of
from dispatcher.sdk.results import (
    AmendLast,
    Answer,
    Button,
    Card,
    Choice,
    Outcome,
    Plan,
    Problem,
    Question,
    Result,
    Row,
    RunCommand,
    Thing,
    UndoLast,
)
from dispatcher.sdk.storage import Setting
from dispatcher.sdk.text import counted, fold, listed, one_line, split_items
from dispatcher.sdk.times import (
    Duration,
    Leaning,
    When,
    describe_day,
    describe_duration,
    describe_moment,
    describe_rrule,
    describe_time,
    in_zone,
    parse_duration,
    parse_number,
    parse_when,
)
from dispatcher.sdk.untrusted import Untrusted

__all__ = [
    "FENCE",
    "Action",
    "Agent",
    "AmendLast",
    "Answer",
    "Ask",
    "AudioOrder",
    "Button",
    "Call",
    "Card",
    "Choice",
    "Context",
    "Duration",
    "Effect",
    "Flow",
    "Form",
    "FormField",
    "Hidden",
    "Host",
    "Known",
    "Leaning",
    "Mode",
    "Outcome",
    "Plan",
    "Playback",
    "Problem",
    "Prompt",
    "Prose",
    "Question",
    "Rest",
    "Result",
    "Row",
    "RunCommand",
    "Setting",
    "SignIn",
    "Slot",
    "Step",
    "Thing",
    "UndoLast",
    "Untrusted",
    "When",
    "action_from_schema",
    "arguments_of",
    "counted",
    "describe_day",
    "describe_duration",
    "describe_moment",
    "describe_rrule",
    "describe_time",
    "export",
    "fold",
    "in_zone",
    "listed",
    "one_line",
    "parse_declaration",
    "parse_duration",
    "parse_number",
    "parse_when",
    "read_table",
    "read_text",
    "shift_of",
    "split_items",
    "step_volume",
    "system_volume",
    "write_file",
    "write_table",
]
