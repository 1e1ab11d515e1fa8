"""The chat agent: conversation, and whatever no other agent's action fits."""

from contextlib import aclosing
from importlib.resources import files
from urllib.parse import urlencode

from agents.chat import arithmetic, honesty
from dispatcher.sdk import Action, Agent, Button, Context, Effect, Plan, Result

agent = Agent(
    "chat",
    "💬",
    "Conversation, questions and sums",
    examples=files(__name__) / "examples.txt",
    suggestions=["what is 15% of 240?"],
)


class Reply(Action):
    """Conversation, a general question, or anything that no other action does."""


agent.trigger(arithmetic.PATTERN, Reply)


@agent.function
async def today(ctx: Context) -> str:
    return f"{ctx.now:%A, %d %B %Y}"


@agent.outside(Effect.TALKS, fallback=True)
async def reply(action: Reply, ctx: Context) -> Plan:
    async def run() -> Result:
        if value := arithmetic.calculate(ctx.request):
            return Result(text=value, brief=value)
        if refusal := honesty.refusal(ctx.request):
            return _cannot(refusal, ctx.request)
        text, shown = "", 0
        async with aclosing(ctx.model.converse("chat", ctx.request)) as replies:
            async for longer in replies:
                text, shown = longer, shown if longer.startswith(text) else 0
                if honesty.claims_to_act(ctx.request, text[shown:]):
                    return _cannot(honesty.CANNOT_DO, ctx.request)
                if (ready := text.rfind(" ", shown, max(len(text) - honesty.HELD_BACK, 0))) > shown:
                    ctx.say(text[shown:ready])
                    shown = ready
        ctx.say(text[shown:])
        text = text.strip()
        refused = text.replace("’", "'").startswith("I can't")
        return _cannot(text, ctx.request) if refused else Result(text=text, markdown=True, brief=text)

    return Plan("Reply", run)


def _cannot(text: str, request: str) -> Result:
    search = Button(label="Search the web", link="https://duckduckgo.com/?" + urlencode({"q": request}))
    return Result(text=text, buttons=[search], brief=text)
