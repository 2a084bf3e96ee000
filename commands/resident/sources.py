"""Telling when the code that this process runs is no longer the code that is installed."""

import os
import sys
from pathlib import Path

import rowel


class Sources:
    """Made before the commands are imported, so that no edit falls between the two."""

    def __init__(self) -> None:
        self._package = os.path.dirname(rowel.__file__)
        # A library that is installed or removed changes its folder.
        self._libraries = [sys.executable, *filter(os.path.exists, sys.path)]
        files = [
            os.path.join(folder, name)
            for folder, _, names in os.walk(self._package, followlinks=True)
            for name in names
            if Path(name).suffix == ".py"
        ]
        self._at_start = {path: _version(path) for path in (*files, *self._libraries)}
        self._watched: tuple[int, list[str]] = (0, [])

    def changed(self) -> bool:
        """A module that has not been loaded does not count: it will be read as it then is."""
        modules, paths = self._watched
        if modules != len(sys.modules):
            loaded = list(sys.modules.values())
            files = (getattr(module, "__dict__", {}).get("__file__") or "" for module in loaded)
            paths = [*self._libraries, *(each for each in files if each.startswith(self._package))]
            self._watched = len(loaded), paths
        return any(_version(path) != self._at_start.get(path) for path in paths)


def _version(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0
