"""The `bcvjax` command. docs/command-line.md is its manual."""

import os
import signal
import sys
from collections.abc import Sequence

from bcvjax.cli.arguments import parser
from bcvjax.errors import InputError, MissingExtraError

FAILED = 1


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    arguments = vars(parser().parse_args(argv))
    try:
        from bcvjax.cli import commands  # Not needed for --help, and slow to import.

        getattr(commands, arguments.pop("command"))(**arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        # Ending by the signal waits for no worker thread, and stops a shell loop too.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (InputError, MissingExtraError, OSError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Memory ran out. Lower --max-k, or take a part of the network.")
    return 0


def _fail(message: str) -> int:
    print(f"bcvjax: error: {message}", file=sys.stderr)
    return FAILED
