#!/bin/bash
# Call every worksheet function through the real xlwings DLL and COM server, in a Windows venv under Wine.
# It checks the last commit. Needs wine (64-bit), binutils, micromamba, uv and 3 GB.
# Usage: scripts/wine_com_check.sh [WORK_FOLDER]
source "$(dirname "$0")/windows.sh"
venv="$work/a venv"

windows_python
start_wine "$work/prefix"
run "$work/winpy/python.exe" -m venv --without-pip "Z:$venv"
cp "$work/winpy/ucrtbase.dll" "$venv/Scripts/"
windows_packages "$venv/Lib/site-packages" ""
run "$venv/Scripts/python.exe" -P -u -X utf8 "Z:$repo/scripts/wine_com_check.py"
