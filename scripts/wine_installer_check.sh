#!/bin/bash
# Prove dist/formulafit-setup.exe in a new Wine prefix, which has no Python. Needs wine (64-bit), binutils, xvfb.
# Usage: scripts/wine_installer_check.sh [WORK_FOLDER]
source "$(dirname "$0")/windows.sh"

rm -rf "$work/laptop"
start_wine "$work/laptop"
wineserver -w
xvfb-run -a python3 -u "$repo/scripts/wine_installer_check.py" "$repo/dist/formulafit-setup.exe"
