"""Times the worksheet functions on the Python side: `python benchmarks/addin.py`."""

import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from formulafit.addin import background
from formulafit.addin.functions import call
from formulafit.tables.demo import DEMO_FILE


def demo_cells():
    headers, *rows = csv.reader(DEMO_FILE.read_text(encoding="utf-8").splitlines())
    return [headers, *(list(map(float, row)) for row in rows)]


def seconds(name, values, repeats):
    """The median time of a call. Each gets new strings, as it does from a spreadsheet."""
    times = []
    for _ in range(repeats):
        fresh = json.loads(json.dumps(values))
        start = time.perf_counter()
        result = call(name, fresh)
        times.append(time.perf_counter() - start)
        assert not str(result[0][0]).startswith("formulafit:"), result
    return statistics.median(times)


def main():
    # So that a training that is too slow is timed, and not left to the background.
    background.FIRST_WAIT = 3600
    table = demo_cells()
    if len(sys.argv) > 1:
        call("FF_FAMILIES", [])
        print(seconds("FF_TRAIN", [table, "strength", sys.argv[1]], 1))
        return
    large = [table[0], *(table[1:] * 10)[:10_000]]
    print("| Family | Call | Time | Goal |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["FORMULAFIT_HOME"] = home
        for family in ("gp", "m5p"):
            training = [table, "strength", family]
            first = seconds("FF_TRAIN", training, 1)
            block = call("FF_TRAIN", training)
            restarted = subprocess.run([sys.executable, __file__, family], capture_output=True, check=True)
            for label, taken, goal in [
                ("`FF_TRAIN`, 1,030 rows", first, "90 s"),
                ("`FF_TRAIN`, stored", seconds("FF_TRAIN", training, 20), "200 ms"),
                ("`FF_TRAIN`, stored, first time in a new process", float(restarted.stdout), "200 ms"),
                ("`FF_PREDICT`, 10,000 rows", seconds("FF_PREDICT", [block, large], 9), "500 ms"),
                ("`FF_PREDICT`, one row", seconds("FF_PREDICT", [block, table[:2]], 200), "5 ms"),
            ]:  # fmt: skip
                print(
                    f"| {family} | {label} | {f'{taken:.1f} s' if taken > 1 else f'{taken * 1000:.1f} ms'} | {goal} |"
                )


if __name__ == "__main__":
    main()
