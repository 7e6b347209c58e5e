"""How the workflow starts a job. A study has hundreds, so they skip the collector's work at start and exit."""

import gc
import os
import sys

from giof.cli import main

if __name__ == "__main__":
    gc.set_threshold(200_000)  # Importing torch makes millions of objects, and no garbage.
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
