import pytest

from dispatcher.turns import Status
from tests.support.mail_servers import mail, mail_servers

__all__ = ["mail", "mail_servers"]


@pytest.fixture
async def inbox(rote, mail):
    """A mail account that is already set up."""
    turn = await mail.set_up(rote)
    assert turn.status is Status.DONE, turn.text
    return mail
