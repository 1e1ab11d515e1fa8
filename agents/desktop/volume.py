"""The system's volume, whatever is playing."""

from agents.desktop.actions import ChangeSystemVolume, MuteSystem, SetSystemVolume, UnmuteSystem
from agents.desktop.agent import agent
from dispatcher.sdk import Context, Effect, Plan, step_volume, system_volume


@agent.outside(Effect.PASSING)
async def set_volume(action: SetSystemVolume, ctx: Context) -> Plan:
    return _plan(f"Set the system's volume to {action.level}%", level=action.level)


@agent.outside(Effect.PASSING)
async def change_volume(action: ChangeSystemVolume, ctx: Context) -> Plan:
    level = step_volume((await system_volume()).level, action.direction, action.amount)
    return _plan(f"Set the system's volume to {level}%", level=level)


@agent.outside(Effect.PASSING)
async def mute(action: MuteSystem, ctx: Context) -> Plan:
    return _plan("Mute the system", muted=True)


@agent.outside(Effect.PASSING)
async def unmute(action: UnmuteSystem, ctx: Context) -> Plan:
    return _plan("Unmute the system", muted=False)


def _plan(card: str, level: int | None = None, muted: bool | None = None) -> Plan:
    async def run() -> str:
        now = await system_volume(level, muted)
        return f"The system's volume is {now.level}%{', and muted' if now.muted else ''}."

    return Plan(card, run)
