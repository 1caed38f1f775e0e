"""`python -m bcvjax`."""

import sys

from bcvjax.cli import main

if __name__ == "__main__":
    sys.exit(main())
