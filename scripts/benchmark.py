"""Time every part of the package beside its peer, in one run on the same cores, and print a Markdown table.

python scripts/benchmark.py [DATA] [--only PART ...] [--match TEXT]

The peers are in the benchmark extra. Whatever cannot run, for want of a library or a download, is named and skipped.
"""

import argparse
import contextlib
import functools
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT))

from scripts.timing.cases import PARTS, Case, Options, Side  # noqa: E402
from scripts.timing.inputs import Input  # noqa: E402
from wsis_jax import read_dataset, write_dataset  # noqa: E402
from wsis_jax.core.cache import clear_cache  # noqa: E402
from wsis_jax.core.threads import core_count  # noqa: E402
from wsis_jax.workflows.scenes import write_scenes  # noqa: E402

_PEER_PATIENCE = 90  # seconds, after which a peer is stopped


class Timing(NamedTuple):
    seconds: float
    peak: float = 0  # GB
    failure: str = ""

    def text(self) -> str:
        return self.failure or f"{self.seconds:.3g} s, {self.peak:.2f} GB"


def run(words: Sequence[object], one_core: bool = False, patience: int = 10**6) -> tuple[Timing, str]:
    """A Python process's time, memory and output."""
    with tempfile.NamedTemporaryFile("r") as file:
        launch = sys.executable, "-I", "scripts/timing/launch.py", file.name, patience, "one" if one_core else "all"
        command = list(map(str, (*launch, sys.executable, *words)))
        done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)
        seconds, peak = map(float, file.read().split())
    if seconds >= patience:
        return Timing(math.inf, 0, f"stopped after {patience} s"), ""
    if done.returncode:
        return Timing(math.inf, 0, f"skipped ({['killed', *done.stderr.splitlines()][-1][:70]})"), ""
    return Timing(seconds, peak), done.stdout


@functools.cache
def measure(side: Side, input: Input, one_core: bool, warm: bool = True) -> Timing:
    """Cold is the whole process, as a command."""
    if side.slow and input.name == "100":
        tenth = measure(side, replace(input, name="10"), one_core, warm)
        return tenth._replace(seconds=10 * tenth.seconds)
    if side.times > 1:
        once = side._replace(times=1)
        first, again = measure(once, input, one_core, warm), measure(once, input, one_core, True)
        return first._replace(seconds=first.seconds + (side.times - 1) * again.seconds)
    words = "-m", "scripts.timing.worker", input.root, input.name, side.function, side.argument
    patience = _PEER_PATIENCE if side.function.startswith("theirs") else 10**6
    timing, output = run([*words, "warm" if warm else "cold"], one_core, patience)
    if timing.failure:
        return timing
    return timing._replace(seconds=float(output) if warm else timing.seconds - float(output))


def rows(case: Case, root: Path, only: Sequence[str] | None) -> Iterator[list[str]]:
    for place, input in enumerate(Input(root, name) for name in case.inputs):
        if only and input.name not in only:
            continue
        timings = {"Python": measure(case.ours, input, case.one_core)}
        if case.command and place < 2 and not timings["Python"].failure:
            clear_cache("masks")
            timings["command"] = run(["-m", "wsis_jax", *case.command(input)])[0]
        for interface, ours in timings.items():
            for peer in case.peers if not ours.failure else case.peers[:1]:
                theirs = (
                    Timing(0, 0, "-") if ours.failure else measure(peer, input, case.one_core, interface == "Python")
                )
                ratio = "" if ours.failure or theirs.failure else f"{theirs.seconds / ours.seconds:.2f}x"
                yield [case.ours.name, input.name, interface, ours.text(), peer.name, theirs.text(), ratio]


def write_base(data: str | None, split: str, root: Path) -> None:
    """The images that all inputs are made of, in an order that has nothing to do with their names."""
    dataset = read_dataset(data or write_scenes(root / "scenes", 0, 100), split=split, need_masks=True)
    whole = [s for s in dataset if len(s.instances) and all(m and m.area for m in s.read_masks())]
    write_dataset(replace(dataset, samples=tuple(sorted(whole, key=lambda s: s.file_name[::-1]))), root / "base.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", metavar="DATA", help="photos with masks. Default: generated scenes")
    parser.add_argument("--split", default="val")
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "agreement"], default=[*PARTS, "agreement"])
    parser.add_argument("--match", nargs="+", default=[""], metavar="TEXT", help="only the rows whose name has one")
    parser.add_argument("--inputs", nargs="+", metavar="NAME", help='only these inputs, such as 100 or "12 MP"')
    parser.add_argument("--every-input", action="store_true", help="for all labellers, and not only the main three")
    parser.add_argument("--preset", help="to train and predict with. Default: best_cpu, or weak_grabcut on a GPU")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the inputs here. Default: a temporary folder")
    arguments = parser.parse_args()
    device = run(["-c", "import jax; print(jax.devices()[0].device_kind)"])[1].strip()
    preset = arguments.preset or ("best_cpu" if device == "cpu" else "weak_grabcut")
    with contextlib.nullcontext(arguments.work) if arguments.work else tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        os.environ["WSIS_CACHE_DIR"] = str(root / "cache")
        write_base(arguments.data, arguments.split, root)
        print(f"{core_count()} cores; JAX runs on {device}\n")
        print("| Work | Input | Interface | Ours | Peer | Theirs | Ratio |\n|---|---|---|---|---|---|---|")
        options = Options(arguments.every_input, preset, device == "cpu")
        cases = (case for name in arguments.only if name in PARTS for case in PARTS[name](options))
        for case in (case for case in cases if any(text in case.ours.name for text in arguments.match)):
            for row in rows(case, root, arguments.inputs):
                print(f"| {' | '.join(row)} |", flush=True)
        for check in ("crf", "sam", *["device"] * (device != "cpu")) if "agreement" in arguments.only else ():
            timing, output = run(["-m", "scripts.timing.agreement", root, check, preset])
            print(f"\n{check}: {timing.failure}" if timing.failure else f"\n{output.strip()}")


if __name__ == "__main__":
    main()
