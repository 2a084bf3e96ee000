"""Makes a script for each of Slurm's commands.

They are not entry points, because the wrapper that pip 23 writes for one imports `re`, which takes
longer than the rest of a small request.
"""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SCRIPT = """\
#!python
from rowel.commands.launcher import launch

launch("{}")
"""


class Scripts(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        for name in runpy.run_path(f"{self.root}/src/rowel/commands/__init__.py")["MODULES"]:
            script = Path(self._folder.name, name)
            script.write_text(SCRIPT.format(name))
            script.chmod(0o755)
            build_data["shared_scripts"][str(script)] = name

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
