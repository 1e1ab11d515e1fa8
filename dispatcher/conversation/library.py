"""Every prompt, function, mode and flow: the agents' own, and the user's files in the profile."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dispatcher.cache.markup import MarkupError, parse_phrases
from dispatcher.conversation.prompts import placeholders
from dispatcher.conversation.slots import action_for
from dispatcher.conversation.state import Frame
from dispatcher.sdk import Action, Agent, Problem, read_text
from dispatcher.sdk.declarations import line_of, parse_declaration
from dispatcher.sdk.modes import Flow, Function, Mode, Prompt, Scene, Step
from dispatcher.sdk.schema import ActionSpec

_KINDS: dict[str, type[Prompt | Mode]] = {"prompts/*.md": Prompt, "modes/*.toml": Mode, "flows/*.toml": Flow}
RESERVED = ("home", "leave", "reset")


class Library:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stamps: object = None
        self.prompts: dict[str, Prompt] = {}
        self.functions: dict[str, tuple[str, Function]] = {}
        """By name: the agent that owns it, and the function."""
        self.modes: dict[str, Mode] = {}
        """Flows too."""
        self.owners: dict[str, str] = {}
        """The agent that declared each prompt and mode, if one did."""
        self.faults: list[str] = []

    def refresh(self, agents: Iterable[Agent]) -> bool:
        """Read everything again if a file has changed. Blocking."""
        files = [
            (path, kind)
            for pattern, kind in _KINDS.items()
            for path in sorted(self._folder.glob(pattern))
            if path.is_file()
        ]
        stamps = [(path, path.stat().st_mtime_ns) for path, _ in files]
        if stamps == self._stamps:
            return False
        self._stamps, self.faults = stamps, []
        declared: list[Prompt | Mode] = []
        for agent in agents:
            self.functions |= {name: (agent.name, function) for name, function in agent.functions.items()}
            declared += agent.declarations
            self.owners |= {each.name: agent.name for each in agent.declarations}
        texts: dict[str, tuple[str, str]] = {}
        for path, kind in files:
            label = f"{path.parent.name}/{path.name}"
            try:
                text = read_text(path)
                declared.append(parse_declaration(kind, label, text))
                texts[declared[-1].name] = label, text
            except Problem as problem:
                self.faults.append(problem.text)
        self.prompts = {each.name: each for each in declared if isinstance(each, Prompt)}
        modes = {each.name: each for each in declared if isinstance(each, Mode)}
        while broken := [
            (mode, fault) for mode in modes.values() if (fault := next(self._faults(mode, modes), None))
        ]:
            for mode, (word, cause) in broken:
                label, text = texts.get(mode.name, (mode.name, ""))
                self.faults.append(f"{label}, line {line_of(text, [word])}: {cause}.")
                del modes[mode.name]
        self.modes = modes
        return True

    def step(self, frame: Frame) -> Step | None:
        mode = self.modes.get(frame.mode)
        return mode.steps.get(frame.step) if isinstance(mode, Flow) else None

    def scene(self, frame: Frame) -> Scene | None:
        """None at home. A step adds to its flow's prompt and actions, and overrides its model settings."""
        mode, step = self.modes.get(frame.mode), self.step(frame)
        if mode is None or step is None:
            return mode
        own = step.model_dump(include={"server", "temperature", "max_tokens"}, exclude_unset=True)
        return mode.model_copy(
            update=own
            | {"prompt": f"{mode.prompt}\n\n{step.prompt}".strip(), "actions": [*mode.actions, *step.actions]}
        )

    def _faults(self, mode: Mode, modes: dict[str, Mode]) -> Iterator[tuple[str, str]]:
        """Each with a word that finds its line."""
        steps = list(mode.steps.values()) if isinstance(mode, Flow) else []
        templates = [text for scene in (mode, *steps) for text in (scene.prompt, scene.say)]
        templates += [text for step in steps for text in (step.parting, step.until)]
        templates += [text for words in mode.defaults.values() for text in words.values()]
        called = [name for text in templates for name in placeholders(text) if not name.startswith("$")]
        called += [name for step in steps for name in (step.on_enter, step.on_exit) if name]
        if mode.name in RESERVED:
            yield mode.name, f"the name “{mode.name}” is taken"
        for slots in (mode.parameters, *(step.data for step in steps)):
            for name in slots.keys() & {*dir(Action), "input", "output", "history", "user", "conversation"}:
                yield name, f"the name “{name}” is taken"
        spec = ActionSpec.of("mode.it", action_for("It", "", mode.parameters))
        for phrase in mode.examples:
            try:
                parse_phrases("mode", f"[it]\n{phrase}", {spec.name: spec})
            except MarkupError as error:
                yield "examples", str(error).partition(": ")[2].replace(spec.name, mode.name)
        for name in called:
            if name not in self.prompts and name not in self.functions:
                yield name, f"there is no prompt or function named “{name}”"
        for name in (step.flow for step in steps if step.flow):
            if not isinstance(modes.get(name), Flow):
                yield name, f"there is no flow named “{name}”"
            elif mode.name in _inner_flows(name, modes):
                yield name, f"the flow “{name}” leads back into this one"


def _inner_flows(name: str, modes: dict[str, Mode]) -> set[str]:
    seen, waiting = set[str](), [name]
    while waiting:
        if (current := waiting.pop()) not in seen and isinstance(flow := modes.get(current), Flow):
            seen.add(current)
            waiting += [step.flow for step in flow.steps.values()]
    return seen
