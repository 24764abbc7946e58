#!/bin/bash
# Build dist/formulafit-setup.exe from the last commit. Needs Debian's nsis, micromamba, uv and 2 GB.
# Usage: scripts/build_installer.sh [WORK_FOLDER]
source "$(dirname "$0")/windows.sh"
stage=$work/installer
draft=$work/formulafit-setup.exe
setup=$repo/dist/formulafit-setup.exe
most_bytes=300000000

rm -rf "$stage"
windows_python
windows_packages "$stage/formulafit-python/Lib/site-packages" "[app]" pip
uv run --quiet --no-project --python ">=3.11" --with pillow --with resvg-py \
    "$repo/scripts/installer/stage.py" "$work/winpy" "$stage"

mkdir -p "$repo/dist"
LC_ALL=C.UTF-8 makensis -V2 -WX -DSTAGE="$stage" -DOUT="$draft" \
    "$repo/scripts/installer/setup.nsi"
bytes=$(stat -c %s "$draft")
[ "$bytes" -lt $most_bytes ] || { echo "The installer has $bytes bytes, over the limit of $most_bytes." >&2; exit 1; }
mv "$draft" "$setup"
echo "Wrote $setup, $((bytes / 1000000)) MB. SHA-256: $(sha256sum < "$setup" | cut -d ' ' -f 1)"
