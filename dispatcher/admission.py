"""What is refused at the door: input past a limit, and secrets typed into a command."""

import re
from collections.abc import Collection

from dispatcher.sdk import Problem

MAX_REQUEST = 4_000
MAX_ATTACHMENT = 200_000

_SECRET = re.compile(
    r"""(?<=://)[^\s/:@]*:[^\s/]+(?=@)              # a password in an address
      | (?<=[?&;])[\w-]*(?:password|key|token|secret)=[^\s&]+
      | \b(?:sk-|gsk_|hf_|AIza)[\w-]{8,}            # the shapes of well-known keys
      | (?<=\bkey\s)(?=\S*\d)\S{16,}""",
    re.IGNORECASE | re.VERBOSE,
)
_SERVER_SECRETS = re.compile(r'(?:(?<="env")|(?<="headers"))\s*:\s*\{(?!\s*\}).*', re.DOTALL)
_LINK = re.compile(r"(?<=://)\S+")


def masked(request: str, set_up_commands: Collection[str]) -> str:
    """The request as it may be stored. A link given to a set-up command may itself be the secret."""
    request = request[:MAX_REQUEST]
    if request.lower().startswith("@mcp") or '"mcpServers"' in request:
        request = _SERVER_SECRETS.sub(": …", request)
    if not request.startswith("@"):
        return request
    if " ".join(request[1:].lower().split()).startswith(tuple(set_up_commands)):
        request = _LINK.sub("…", request)
    return _SECRET.sub("…", request)


def refusal(request: str, attachment: str, set_up_commands: Collection[str]) -> Problem | None:
    if len(request) > MAX_REQUEST:
        return Problem(f"That is over the limit of {MAX_REQUEST:,} characters for a request.")
    if len(attachment) > MAX_ATTACHMENT:
        return Problem(f"That is over the limit of {MAX_ATTACHMENT:,} characters for an attachment.")
    if masked(request, set_up_commands) != request:
        return Problem(
            "Passwords, keys and private links stay out of the chat. Leave it out, and I will ask."
        )
    return None if request or attachment else Problem("The request is empty.")
