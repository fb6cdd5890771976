"""Run a command, and write its seconds and peak memory to a file.

python launch.py FILE PATIENCE one|all COMMAND...

A process inherits the peak of the one that starts it, so this one stays small.
"""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

file, patience, cores, *command = sys.argv[1:]
if cores == "one":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
start = time.perf_counter()
process = subprocess.Popen(command)
signal.signal(signal.SIGALRM, lambda *_: process.kill())
signal.alarm(int(patience))
code = process.wait()
Path(file).write_text(f"{time.perf_counter() - start} {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6}")
sys.exit(code != 0)
