"""`rote doctor`, `rote backup` and `rote restore`."""

from argparse import Namespace
from contextlib import aclosing

from app import link
from app.main import has_display
from app.terminal.output import printable
from dispatcher.models.child import Child
from dispatcher.sdk import Problem, one_line
from dispatcher.upkeep import backup
from dispatcher.upkeep.doctor import Finding, examine, tried

_QT_LIBRARIES = (
    "Check DISPLAY or WAYLAND_DISPLAY, and that Qt's system libraries are installed. "
    "On Debian they are listed in Rote's packaging/debian-run.txt."
)


async def doctor(arguments: Namespace) -> int:
    failed = _show(await tried("display", _display(), _QT_LIBRARIES))
    async with aclosing(examine(arguments.profile)) as findings:
        async for finding in findings:
            failed |= _show(finding)
    return int(failed)


async def back_up(arguments: Namespace) -> int:
    moved = await backup.back_up(arguments.profile, arguments.file)
    _tell(f"Backed up “{arguments.profile.name}” to {moved.place}", moved)
    return 0


async def restore(arguments: Namespace) -> int:
    if link.window_running(arguments.profile):
        raise Problem("Rote's window is running on this profile. Quit it from the tray, then restore.")
    moved = await backup.restore(arguments.profile, arguments.file)
    kept = f" The profile that was there is now {moved.place}" if moved.place else ""
    _tell(f"Restored “{arguments.profile.name}”.{kept}", moved)
    return 0


async def _display() -> Finding:
    if not has_display():
        fix = "Run Rote from a desktop, or set DISPLAY. `rote ask` needs none."
        return Finding("note", "display", "There is none, so no window can open.", fix)
    child = Child("app.desktop.probe", {})
    try:
        (report,) = [report async for report in child.reports("No window can open")]
    finally:
        await child.stop()
    return Finding("ok", "display", f"Qt opens it, with {report['platform']}.")


def _show(finding: Finding) -> bool:
    """True for a fault."""
    print(f"{finding.state:<6}{finding.topic:<10}{one_line(finding.text)}", flush=True)
    if finding.fix:
        print(f"{'':<16}{one_line(finding.fix)}", flush=True)
    return finding.state == "fault"


def _tell(done: str, moved: backup.Moved) -> None:
    lines = [done, *moved.faults]
    if moved.secrets:
        lines.append("A backup holds no secrets. On another computer or profile, give these again:")
        lines += [f"  {one_line(secret)}" for secret in moved.secrets]
    print(printable("\n".join(lines)))
