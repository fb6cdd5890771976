"""wsis cache"""

import argparse

from wsis_jax.core.cache import SECTIONS, cache_dir, cache_size, clear_cache
from wsis_jax.core.progress import byte_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = f"delete some of {', '.join(SECTIONS)}; without names, all but the downloaded datasets"
    parser.add_argument("--clear", nargs="*", choices=SECTIONS, metavar="SECTION", help=what)


def run(arguments: argparse.Namespace) -> None:
    if arguments.clear is not None:
        for section in arguments.clear or [name for name in SECTIONS if name != "datasets"]:
            clear_cache(section)
    for section in SECTIONS:
        print(f"{byte_size(cache_size(section)):>9}  {cache_dir(section)}")
