"""PyInstaller finds this folder through the `pyinstaller40` entry point."""

import os


def folders() -> list[str]:
    return [os.path.dirname(__file__)]
