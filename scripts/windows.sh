# What the scripts for Windows share: a Windows Python, its wheels, and Wine. They need micromamba and uv.
# Source it with the work folder as the first argument, or none.
set -euo pipefail
repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(realpath -m "${1:-${TMPDIR:-/tmp}/formulafit-wine}")
mkdir -p "$work"
# Python 3.12 and later ask WMI for the Windows version, which stops Wine 8.
python_version=3.11

# Puts conda-forge's Python in $work/winpy. Delete that folder to get a newer one.
windows_python() {
    [ -e "$work/winpy/python.exe" ] || micromamba create -y -q -p "$work/winpy" --platform win-64 \
        --override-channels -c conda-forge "python=$python_version"
}

# windows_packages FOLDER EXTRAS [PACKAGE...] fills a new site-packages with the last commit and all that it needs.
windows_packages() {
    rm -rf "$1" "$work/source" "$work/dist"
    mkdir "$work/source"
    git -C "$repo" archive HEAD | tar -x -C "$work/source"
    uv build --quiet --wheel --out-dir "$work/dist" "$work/source"
    uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version "$python_version" \
        --only-binary :all: --link-mode copy --target "$1" "$(echo "$work"/dist/*.whl)$2" "${@:3}"
}

# start_wine PREFIX. Wine's own C runtime lacks functions that numpy calls; conda-forge's Python brings Microsoft's.
start_wine() {
    export WINEPREFIX=$1 WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase=n,b" LC_ALL=C.UTF-8
    unset PYTHONDONTWRITEBYTECODE
    trap 'wineserver -k || true' EXIT
    [ -e "$WINEPREFIX" ] || run winecfg -v win10
    # Libraries written in Rust take random numbers from a DLL that Windows has and Wine 8 lacks.
    local random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    echo "EXPORTS ProcessPrng = advapi32.SystemFunction036" > "$work/random.def"
    [ -e "$random" ] || ld -m i386pep --shared --entry 0 -o "$random" "$work/random.def"
}

# Python under Wine needs pipes for its standard streams.
run() { : | wine "$@" 2>&1 | cat; }
