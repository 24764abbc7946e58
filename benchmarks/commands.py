"""Times the everyday commands, each as a new process: `python benchmarks/commands.py`.

The first fit starts with an empty kernel cache, as on a new machine. Peak memory needs Linux.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from formulafit.tables.demo import DEMO_FILE


def measure(folder, *args):
    """Wall seconds and peak megabytes."""
    environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}
    began = time.perf_counter()
    command = [sys.executable, "-m", "formulafit", *args]
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main():
    fit = ["fit", str(DEMO_FILE), "--target", "strength", "--out"]
    cases = [
        ("`fit`, 1,030 rows, first run", 1, [*fit, "gp"]),
        ("`fit`, once compiled", 1, [*fit, "gp"]),
        ("`fit --jobs 1`", 1, [*fit, "gp", "--jobs", "1"]),
        ("`fit --family forest`", 1, [*fit, "forest", "--family", "forest"]),
        ("`--help`", 5, ["--help"]),
        ("`predict`, 1,030 rows", 5, ["predict", "gp/model.json", str(DEMO_FILE)]),
        ("`predict` with a 100-tree forest", 3, ["predict", "forest/model.json", str(DEMO_FILE)]),
    ]
    print("| Command | Time | Peak memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, repeats, args in cases:
            seconds, megabytes = zip(*(measure(folder, *args) for _ in range(repeats)), strict=True)
            print(f"| {name} | {statistics.median(seconds):.2f} s | {max(megabytes):.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
