"""Lets `python -m motivic` run the command."""

import sys

from motivic.cli import main

sys.exit(main())
