"""`python -m wsis_jax.main` is `wsis train`."""

import sys

from wsis_jax.cli.app import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
