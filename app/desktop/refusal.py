"""Says on the screen why Rote can't start, since a launch from the desktop has no terminal to say it in."""

import signal

from PySide6.QtWidgets import QApplication, QMessageBox

from dispatcher.profile import Profile
from dispatcher.storage.faults import Unusable, why_no_writing


def show_if_unwritable(profile: Profile) -> None:
    if profile.folder.is_dir() and (cause := why_no_writing(profile.database)):
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would not see Ctrl+C while Qt waits.
        _application = QApplication.instance() or QApplication(["rote"])
        QMessageBox.critical(None, "Rote could not start", Unusable(profile.folder, cause).text)
