"""The child process in which `rote doctor` tries the display, since Qt ends a process that can't use it."""

import os

from dispatcher.models.child import receive_orders, report


def main() -> None:
    receive_orders()
    try:
        from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        return report(error=str(error))
    said: list[str] = []

    def hear(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
        said.append(text)
        if kind == QtMsgType.QtFatalMsg:
            report(error=said[0])  # The rest are its consequences.
            os._exit(1)

    qInstallMessageHandler(hear)
    return report(platform=QApplication(["rote"]).platformName())


if __name__ == "__main__":
    main()
