#!/usr/bin/env python3
"""Build, test and install Stockade. `./x.py --help` lists the commands."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("error: x.py needs Python 3.11 or newer; run it as `python3.11 x.py`")
    sys.path.insert(0, str(Path(__file__).resolve().parent / "tools"))
    from xpy.cli import main

    sys.exit(main())
