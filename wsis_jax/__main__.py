"""`python -m wsis_jax` is the `wsis` command."""

import sys

from wsis_jax.cli.app import main

sys.exit(main())
