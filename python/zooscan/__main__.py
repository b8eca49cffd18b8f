"""`python -m zooscan`, for an environment whose scripts are not on PATH."""

import subprocess
import sys

from ._binary import binary

if __name__ == "__main__":
    sys.exit(subprocess.call([str(binary()), *sys.argv[1:]]))
