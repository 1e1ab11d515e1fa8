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
        ("yahoo.com", "yahoo.co.uk", "yahoo.ca", "yahoo.de", "yahoo.fr", "ymail.com", "rocketmail.com"),
        Server("imap.mail.yahoo.com", 993),
        Server("smtp.mail.yahoo.com", 465),
        "login.yahoo.com/account/security",
    ),
    Provider(
        "AOL",
        ("aol.com",),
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
    ("outlook", "hotmail", "live", "msn"): "Microsoft takes no app passwords, only its own sign-in (OAuth)",
    ("proton", "protonmail", "pm"): "Proton Mail takes no app passwords: only its Bridge program speaks IMAP",
    ("tuta", "tutanota", "tutamail", "hey"): "This provider has no IMAP or SMTP",
}
_ENDINGS = ("com", "me", "ch", "io", "de", "fr", "it", "es", "nl", "ca", "co.uk", "com.au")

OVERVIEW = (
    f"{', '.join(provider.name for provider in PROVIDERS)} and other IMAP servers will work. "
    "Outlook.com, Hotmail, Microsoft 365, Proton, Tuta and HEY take no app passwords, and won't."
)


def provider_of(address: str) -> Provider | None:
    """The preset for this address, if any. Raises `Problem` for a provider that lets no password in."""
    domain = address.rpartition("@")[2]
    brand, _, ending = domain.partition(".")
    for brands, reason in _CLOSED.items():
        if brand in brands and ending in _ENDINGS:
            raise Problem(
                f"{reason}, so I can't connect to {address}. Contacts still work, "
                "and what you ask me to send opens as a draft in your mail program."
            )
    return next((provider for provider in PROVIDERS if domain in provider.domains), None)
