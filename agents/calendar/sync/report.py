"""What came of syncing one calendar."""

from dataclasses import dataclass, field

from dispatcher.sdk import Problem, counted

_MAX_FAULTS_NAMED = 10


@dataclass
class Report:
    name: str
    received: int = 0
    sent: int = 0
    waiting: int = 0
    conflicts: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    failure: Problem | None = None

    @property
    def concerns(self) -> list[str]:
        """What stays wrong until someone mends it."""
        faults = [f"I couldn't read {fault}" for fault in dict.fromkeys(self.faults)]
        if len(faults) > _MAX_FAULTS_NAMED:
            faults[_MAX_FAULTS_NAMED:] = [f"Nor {len(faults) - _MAX_FAULTS_NAMED:,} more."]
        return [*self.refusals, *faults]

    @property
    def summary(self) -> str:
        if self.failure:
            text = self.failure.text
        elif self.received or self.sent:
            text = f"received {counted(self.received, 'change')}" + (
                f", sent {self.sent:,}." if self.sent else "."
            )
        else:
            text = "nothing new." if self.waiting else "up to date."
        waiting = f" {counted(self.waiting, 'change is', 'changes are')} waiting to be sent."
        return f"{self.name}: {text}{waiting if self.waiting else ''}"

    @property
    def text(self) -> str:
        return "\n".join([self.summary, *self.conflicts, *self.concerns])
