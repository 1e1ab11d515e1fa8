"""The commands with which the user allows, lists and forgets web skills."""

import hashlib
from itertools import count
from typing import Any, Literal

from sqlalchemy import Connection, Row, delete, insert, select, update

from agents.browser.addresses import origin_of
from agents.browser.agent import agent, sites
from agents.browser.remote import Browser
from agents.browser.skills.manifest import parse
from dispatcher.sdk import Answer, Card, Context, Plan, Problem, Result, counted
from dispatcher.sdk import Row as Line

_BUILT_IN = {"tabs", "paleobiodb"}


async def _allowed(ctx: Context) -> list[Row[Any]]:
    return await ctx.store.read(lambda db: list(db.execute(select(sites).order_by(sites.c.name))))


async def _names(ctx: Context) -> list[str]:
    return [site.name for site in await _allowed(ctx)]


async def _named(ctx: Context, name: str) -> Row[Any]:
    for site in await _allowed(ctx):
        if site.name.lower() == name.lower().removeprefix("browser."):
            return site
    raise Problem(f"No allowed site is called {name}. @browser skills lists them.")


@agent.commands.add("allow")
async def allow(ctx: Context) -> Answer | Plan:
    """Show the skills that the page in front offers, and ask whether to allow them."""
    browser = Browser(ctx)
    offer = browser.offer_of(await browser.front(afresh=True))
    if offer is None or offer.error:
        raise Problem(offer.error if offer else "The page in front declares no skills.")
    text, origin, known = offer.manifest.reveal(), origin_of(offer.address), await _allowed(ctx)
    manifest = parse(text)
    before = next((site for site in known if site.address == offer.address), None)
    if before and before.manifest == text:
        return f"These skills are already allowed, as browser.{before.name}."
    # A site can't take over another's name, and with it the requests and scripts that mean the other.
    taken = _BUILT_IN | {site.name.lower() for site in known}
    names = (f"{manifest.name}{number if number > 1 else ''}" for number in count(1))
    name = before.name if before else next(name for name in names if name.lower() not in taken)

    def keep(db: Connection) -> None:
        db.execute(delete(sites).where(sites.c.address == offer.address))
        db.execute(
            insert(sites).values(name=name, address=offer.address, manifest=text, effects={}, open=True)
        )

    async def run() -> Answer:
        await ctx.store.write(keep)
        return f"browser.{name} has {counted(len(manifest.skills), 'skill')} while its page is open."

    warnings = ["The site wrote these descriptions, and the language model will read them."]
    if before:
        warnings.append("They have changed since you allowed them, so every skill is final again.")
    if origin.startswith("http:"):
        warnings.append("This page is not encrypted, so others on its network could pose as it.")
    card = Card(
        text=f"Allow the skills of {origin}, as browser.{name}",
        details=[manifest.description, *(skill.in_full() for skill in manifest.skills)],
        warnings=warnings,
        target=hashlib.sha256(ascii((offer.address, text)).encode()).hexdigest(),
    )
    return Plan(card, run)


@agent.commands.add("skills")
async def list_skills(ctx: Context) -> Answer:
    """List the web skills that you have allowed, and look again at which of their pages are open."""
    await Browser(ctx).tabs(afresh=True)
    rows = [
        Line(
            group=f"browser.{site.name}, {origin_of(site.address)}, {'on' if site.open else 'away'}",
            lead=site.effects.get(skill.name, "final"),
            title=skill.name,
            detail=skill.description,
        )
        for site in await _allowed(ctx)
        for skill in parse(site.manifest).skills
    ]
    return Result(rows=rows) if rows else "You have allowed no web skills."


@agent.commands.add("effect", complete=_names)
async def set_effect(
    ctx: Context, site: str, skill: str, effect: Literal["reads", "passing", "final"]
) -> Answer:
    """Say what a web skill does. One that only reads, or is passing, can run without asking."""
    found = await _named(ctx, site)
    if skill not in (names := [each.name for each in parse(found.manifest).skills]):
        raise Problem(f"The skills of {found.name} are {', '.join(names)}.")
    change = update(sites).where(sites.c.id == found.id).values(effects=found.effects | {skill: effect})
    await ctx.store.write(lambda db: db.execute(change))
    return f"browser.{found.name}.{skill} now counts as “{effect}”."


@agent.commands.add("forget", complete=_names)
async def forget(ctx: Context, site: str) -> Answer:
    """Withdraw your permission for a site's skills."""
    found = await _named(ctx, site)
    await ctx.store.write(lambda db: db.execute(delete(sites).where(sites.c.id == found.id)))
    return f"The skills of {origin_of(found.address)} are no longer allowed."
