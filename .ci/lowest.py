"""Prints each requirement in setup.cfg pinned to the lowest version that it allows."""

import configparser
import re
from pathlib import Path

config = configparser.ConfigParser()
config.read(Path(__file__).parents[1] / "setup.cfg", encoding="utf-8")
for requirement in config["options"]["install_requires"].strip().splitlines():
    name, lowest = re.match(r"([\w-]+)>=([\w.]+)", requirement).groups()
    print(f"{name}=={lowest}")
