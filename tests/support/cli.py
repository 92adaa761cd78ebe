"""The result of one in-process run of the command line."""

import json
from typing import NamedTuple

import pytest


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        """Standard output as JSON. NaN or Infinity fails the test."""
        return json.loads(self.out, parse_constant=pytest.fail)
