"""The system's volume, as an output."""

from agents.player.outputs.output import Output
from dispatcher.sdk import AudioOrder, system_volume


async def change(order: AudioOrder) -> Output:
    now = await system_volume(order.volume, order.muted)
    return Output("system", "the system", change, volume=now.level, muted=now.muted)
