"""Does the README's demo end `confirmed`, and how long does it take, for each of several seeds?

    python -m benchmarks.demo [--seeds 10] [--first 1] [--scripted]

`--scripted` plays Claude Code's part in Python, so its times say nothing of the demo's.
"""

import argparse
import contextlib
import os
import tempfile
import time
from pathlib import Path

import wordopt
from tests.support.scripted import scripted_claude


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--scripted", action="store_true")
    options = parser.parse_args()
    confirmed = 0
    for seed in range(options.first, options.first + options.seeds):
        claude = scripted_claude() if options.scripted else contextlib.nullcontext()
        with tempfile.TemporaryDirectory() as folder, claude:
            started = time.monotonic()
            result = wordopt.demo(Path(folder, "demo"), example="changelog", seed=seed)
            seconds = time.monotonic() - started
        confirmed += result.verdict == "confirmed"
        figures = f"{result.cells} runs, {seconds:.0f} s at a load of {os.getloadavg()[0]:.1f}"
        print(f"seed {seed}: {result.verdict}, gain {result.gain}, {figures}", flush=True)
        print(f"  {result.summary}", *result.explanation.cautions, flush=True)
    print(f"{confirmed} of {options.seeds} confirmed")


if __name__ == "__main__":
    main()
