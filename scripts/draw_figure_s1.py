"""Train from rectangles with each stage of cleaning, and draw the supplement's figure S1 as figure-S1.png.

python scripts/draw_figure_s1.py [--data VOC] [--rounds 3] [--out runs/papers]
"""

import sys

from wsis_jax.cli.app import main

if __name__ == "__main__":
    sys.exit(main(["reproduce", "--table", "recursion", *sys.argv[1:]]))
