"""Keeps chat from inventing what it cannot know or do. A small model ignores a prompt that says so."""

import re

_ASKING = (
    r"^(?:(?:please|hey|ok|okay|now|just|can you|could you|would you|will you|i want you to|i need you to"
    r"|i want to|i need to|i'd like to|help me|go ahead and)[\s,]+)*"
)
_DEED = re.compile(
    _ASKING + r"(?:book|order|buy|purchase|reserve|call|phone|dial|text|message|tweet|post|pay|transfer|turn"
    r"|switch|dim|brighten|lock|unlock|park|drive|navigate|print|download|install|vacuum|brew|hire|cancel"
    r"|send|open|launch|start|set) (?:a|an|the|my|our|some|me|us|on|off|up|down|to|(?-i:[A-Z]\w+))\b",
    re.IGNORECASE,
)
_LIVE = re.compile(
    r"\b(?:(?:the|today's|tomorrow's) (?:weather|forecast|traffic|news|headlines|score)|^(?:weather|traffic)"
    r"|(?:any|latest) news|stock price|share price|exchange rate|current price|near me|nearby"
    r"|my (?:bank )?balance|my flight|is it (?:raining|snowing)|(?:will it|going to) (?:rain|snow)"
    r"|temperature (?:outside|today|tomorrow)|who won .*\b(?:today|yesterday|last night)|trending)\b",
    re.IGNORECASE,
)
_CLAIM = re.compile(
    r"\bI(?:['’]ve| have|['’]ll| will|['’]m| am)?(?: (?:just|now|already|successfully|gone ahead and"
    r"|go ahead and))*"
    r" (?:add|book|order|sen[dt]|schedul|set|creat|delet|remov|cancel|call|turn|switch|sav|reserv|post"
    r"|pa[iy]|remind|email|updat|mov|plac|play)"
    r"(?:e|ed|d|ing|ting|led)?\b"
    r"|\b(?:has|have) been (?:added|booked|ordered|sent|scheduled|set|cancell?ed|saved|reserved"
    r"|turned) (?:to your|for you|on your|off|on\b)"
    r"|\byour \w+(?: \w+)? (?:has been|is now) (?:added|booked|ordered|sent|scheduled|set|cancell?ed"
    r"|saved|reserved|confirmed)",
    re.IGNORECASE,
)
_WRITING = re.compile(
    _ASKING + r"(?:write|draft|compose|rewrite|translate|rephrase|proofread|tell me a story)\b", re.IGNORECASE
)

CANNOT_DO = "I can't do that."
HELD_BACK = 60
"""Characters of a reply that wait before they are shown, so that a claim is caught whole."""


def refusal(request: str) -> str | None:
    if _WRITING.search(request):
        return None
    if _LIVE.search(request):
        return "I can't look up live information."
    return CANNOT_DO if _DEED.search(request) else None


def claims_to_act(request: str, reply: str) -> bool:
    """Text that the user asked to have written may speak in any voice."""
    return not _WRITING.search(request) and _CLAIM.search(reply) is not None
