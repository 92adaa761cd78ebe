"""A build hook. The package's metadata is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class CleanBuild(build_py):
    """Empties the build directory first, because setuptools ships whatever is left in it."""

    def run(self) -> None:
        if (output_directory := Path(self.build_lib, "thresholdlab")).exists():
            shutil.rmtree(output_directory)
        super().run()


# `script_name` keeps this file out of the package, whose directory it shares.
setup(script_name="setup.py", cmdclass={"build_py": CleanBuild})
