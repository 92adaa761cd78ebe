"""Entry point of `python -m metrics.cli`."""

import sys

from .main import main

sys.exit(main())
