"""What is known about the big mail providers."""

from dataclasses import dataclass

from agents.email.account import Server
from dispatcher.sdk import Problem


@dataclass(frozen=True)
class Provider:
    name: str
    domains: tuple[str, ...]
    imap: Server
    smtp: Server
    password_at: str
    """Where its app passwords are made."""


def _abroad(*brands: str) -> tuple[str, ...]:
    endings = ("com", "de", "fr", "it", "es", "nl", "ca", "co.uk", "com.au")
    return tuple(f"{brand}.{ending}" for brand in brands for ending in endings)


GMAIL = Provider(
    "Gmail",
    ("gmail.com", "googlemail.com"),
    Server("imap.gmail.com", 993),
    Server("smtp.gmail.com", 465),
    "myaccount.google.com/apppasswords, with 2-Step Verification on",
)
PROVIDERS = (
    GMAIL,
    Provider(
        "iCloud",
        ("icloud.com", "me.com", "mac.com"),
        Server("imap.mail.me.com", 993),
        Server("smtp.mail.me.com", 587, starttls=True),
        "account.apple.com, under Sign-In and Security",
    ),
    Provider(
        "Yahoo",
        (*_abroad("yahoo"), "ymail.com", "rocketmail.com"),
        Server("imap.mail.yahoo.com", 993),
        Server("smtp.mail.yahoo.com", 465),
        "login.yahoo.com/account/security",
    ),
    Provider(
        "AOL",
        ("aol.com", "aim.com"),
        Server("imap.aol.com", 993),
        Server("smtp.aol.com", 465),
        "login.aol.com/account/security",
    ),
    Provider(
        "Fastmail",
        ("fastmail.com", "fastmail.fm"),
        Server("imap.fastmail.com", 993),
        Server("smtp.fastmail.com", 465),
        "app.fastmail.com, under Settings, Privacy & Security",
    ),
)
_CLOSED = {
    "Microsoft takes no app passwords, only its own sign-in (OAuth)": (
        *_abroad("outlook", "hotmail", "live"),
        "msn.com",
    ),
    "Proton Mail takes no app passwords: only its Bridge program speaks IMAP": (
        "proton.me",
        "protonmail.com",
        "protonmail.ch",
        "pm.me",
    ),
    "This provider has no IMAP or SMTP": (
        "tuta.com",
        "tuta.io",
        "tutanota.com",
        "tutanota.de",
        "tutamail.com",
        "hey.com",
    ),
}

OVERVIEW = (
    f"{', '.join(provider.name for provider in PROVIDERS)} and other IMAP servers will work. "
    "Outlook.com, Hotmail, Microsoft 365, Proton, Tuta and HEY take no app passwords, and won't."
)


def provider_of(address: str) -> Provider | None:
    """The preset for this address, if any. Raises `Problem` for a provider that lets no password in."""
    domain = address.rpartition("@")[2]
    for reason, domains in _CLOSED.items():
        if domain in domains:
            raise Problem(
                f"{reason}, so I can't connect to {address}. Contacts still work, "
                "and what you ask me to send opens as a draft in your mail program."
            )
    return next((provider for provider in PROVIDERS if domain in provider.domains), None)
