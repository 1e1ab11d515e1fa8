"""A sub-agent for each allowed manifest that an open page offers."""

import asyncio
import json
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, select

from agents.browser.addresses import origin_of
from agents.browser.agent import agent, sites
from agents.browser.chromium import scripts
from agents.browser.remote import Browser
from agents.browser.skills.manifest import parse
from dispatcher.sdk import Action, Agent, Answer, Card, Context, Effect, Plan, Problem, Result, arguments_of

WATCH_SECONDS = 2.0


@agent.family
def open_sites(db: Connection) -> list[Agent]:
    return [_member(site) for site in db.execute(select(sites).where(sites.c.open))]


@agent.service
async def watch(ctx: Context) -> None:
    """Notice the pages that the user opens and closes by hand. With no browser, this sleeps."""
    browser = Browser(ctx)
    while True:
        try:
            await browser.tabs()
        except Problem:  # It may answer next time.
            browser.running = True
        await (asyncio.sleep(WATCH_SECONDS) if browser.running else ctx.store.changed())


def _member(site: Row[Any]) -> Agent:
    manifest = parse(site.manifest)
    member = Agent(f"browser.{site.name}", "🧩", f"{manifest.description} ({origin_of(site.address)})")
    for skill in manifest.skills:
        effect = Effect(site.effects.get(skill.name, Effect.FINAL))
        member.add_action(skill.action(), effect, partial(_plan, site, skill.name))
    return member


async def _plan(site: Row[Any], skill: str, action: Action, ctx: Context) -> Plan:
    browser, origin, values = Browser(ctx), origin_of(site.address), arguments_of(action)
    tabs = sorted(await browser.tabs(), key=lambda tab: not tab.front)
    tab = next(
        (tab for tab in tabs if (offer := browser.offer_of(tab)) and offer.address == site.address), None
    )
    if tab is None:
        raise Problem(f"No open page of {origin} offers that skill now.")

    async def run() -> Answer:
        allowed = {"address": site.address, "manifest": site.manifest}
        text = await browser.order(
            "run", tab=tab.key, origin=origin, script=scripts.SKILL, argument=[skill, values], offer=allowed
        )
        return Result(text=text or "Done.", brief="The page ran the skill.")

    details = [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()]
    return Plan(
        Card(text=f"Run {skill} on {origin}", details=[*details, f"In {tab.url}"], target=tab.key), run
    )
