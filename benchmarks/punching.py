"""Runs the commands of docs/design-equation.md as they stand there, and prints the page's figures.

Usage: python benchmarks/punching.py FOLDER [TABLE]
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tables import FOLDER

PAGE = Path(__file__).resolve().parents[1] / "docs" / "design-equation.md"


def main(folder: str, table: str | Path = FOLDER / "punching_shear.csv") -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(table, Path(folder, "punching_shear.csv"))
    for line in re.findall(r"^ *formulafit (.*)", PAGE.read_text(encoding="utf-8").replace("\\\n", " "), re.MULTILINE):
        print(f"\n$ formulafit {line.split()[0]}", flush=True)
        subprocess.run([sys.executable, "-m", "formulafit", *shlex.split(line)], cwd=folder, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
