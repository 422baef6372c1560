"""`python -m search` is `tse search`."""

import sys

from search.cli import main
from search.common.terminal import exit_status

sys.exit(exit_status(lambda: main(sys.argv[1:])))
