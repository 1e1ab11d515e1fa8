"""A link shows its address before it opens."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from app.widgets.dialogs import confirm, tell


def is_openable(link: str) -> bool:
    """Other schemes, such as file:, would start programs."""
    return QUrl(link).scheme() in ("http", "https", "mailto")


def address(link: str) -> str:
    """In ASCII and with no user name, so that neither can pose as another site."""
    url = QUrl(link)
    url.setAuthority(url.authority(QUrl.ComponentFormattingOption.FullyEncoded).rpartition("@")[2])
    return url.toEncoded().toStdString()


async def offer_link(parent: QWidget, link: str) -> None:
    if not is_openable(link):
        tell(parent, "Rote opens only web and mail links.")
    elif await confirm(parent, "Open this address?", address(link), "Open") and not QDesktopServices.openUrl(
        QUrl(address(link))
    ):
        tell(None, "No program is set up to open that address.")
