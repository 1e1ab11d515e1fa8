"""How likely the embedded model finds each of several continuations of a prompt.

Only the places where the texts part ways are put to it, one token each. So a long text is no less likely
than a short one, and the server, which keeps the prompt, has little to compute.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from dispatcher.models.client import Client
from dispatcher.models.replies import Reply, Token

TOP_TOKENS = 40

# A tokenizer splits a text at least where these pieces meet.
_PIECE = re.compile(r" ?[A-Z]?[a-z]+| ?[A-Z]+|\d| ?[^\W\d_]+| ?(?:[^\w\s]|_)+|\s")


def _shares(pieces: Sequence[str], tokens: Sequence[Token]) -> dict[str, float]:
    """The log-probability of each piece, given that one of them comes next."""
    chances = [(token.token, math.exp(token.logprob)) for token in tokens if token.logprob is not None]
    mass = dict.fromkeys(pieces, min((chance for _, chance in chances), default=1.0) / 2 or 1e-30)
    for text, chance in chances:
        for piece in (
            [text] if text in mass else [piece for piece in pieces if text and piece.startswith(text)]
        ):
            mass[piece] += chance
    return {piece: math.log(share / sum(mass.values())) for piece, share in mass.items()}


class Scorer:
    def __init__(self, client: Client) -> None:
        self._client = client
        self.tokens = 0
        """The longest prompt so far, and every reply token."""

    async def score(self, prompt: str, texts: Sequence[str]) -> dict[str, float]:
        """The log-probability of each text among these. None of them may be the start of another."""
        return await self._descend(prompt, {text: _PIECE.findall(text) for text in texts})

    async def write(self, prompt: str, grammar: str, max_tokens: int) -> str:
        """The likeliest continuation that the grammar allows."""
        return (await self._ask(prompt, max_tokens, grammar=grammar)).text

    async def _ask(self, prompt: str, max_tokens: int, **options: object) -> Reply:
        reply = await self._client.complete(prompt, max_tokens, **options)
        self.tokens = max(self.tokens + reply.reply_tokens, reply.tokens)
        return reply

    async def _descend(self, prompt: str, rests: dict[str, list[str]]) -> dict[str, float]:
        if len(rests) < 2:
            return dict.fromkeys(rests, 0.0)
        branches: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for text, (piece, *rest) in rests.items():
            branches[piece][text] = rest
        shares = dict.fromkeys(branches, 0.0)
        if len(branches) > 1:
            reply = await self._ask(prompt, 1, logprobs=TOP_TOKENS)
            shares = _shares(list(branches), reply.logprobs[0].top_logprobs if reply.logprobs else [])
        return {
            text: shares[piece] + score
            for piece, branch in branches.items()
            for text, score in (await self._descend(prompt + piece, branch)).items()
        }
