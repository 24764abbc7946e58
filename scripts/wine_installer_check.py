"""The life of an installation on a company laptop, driven from Linux. wine_installer_check.sh runs it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

SETUP = sys.argv[1]
DRIVE = Path(os.environ["WINEPREFIX"], "drive_c")
(PROFILE,) = (path for path in (DRIVE / "users").iterdir() if path.name != "Public")
FOLDER, OTHER = PROFILE / "Génie civil" / "formulafit", PROFILE / "AppData/Local/Programs/formulafit"
HOME = PROFILE / "AppData/Local/formulafit"
ADDIN = PROFILE / "AppData/Roaming/Microsoft/Excel/XLSTART/formulafit.xlam"
MENU = PROFILE / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs"
KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\formulafit"
USERS_PATH = r"%USERPROFILE%\tools;C:\Python39"
FAILED, IN_USE, UNSUITABLE = 2, 3, 4

WORKSHEET = """
import csv, json, sys
from formulafit.addin.excel import server, xlam
from formulafit.tables.demo import DEMO_FILE
headers, *rows = csv.reader(DEMO_FILE.read_text("utf-8").splitlines())
table = [headers, *(list(map(float, row)) for row in rows)]
with server.started(xlam.server_command(sys.executable)) as call:
    block = call("FF_TRAIN", table, "strength", "linear")
    print(json.dumps([call("FF_PREDICT", model, table[:4]) for model in (block, call("FF_LOAD", sys.argv[1]))]))
"""
PREDICT = "import formulafit as f, sys; print(f.load(sys.argv[1]).predict(f.demo_table())[:3].tolist())"
# Excel keeps an add-in open against writing, and its VBA loads xlwings' DLL.
EXCEL = {
    "the add-in open": "held = win32file.CreateFile(str(addin_path()), 1 << 31, 1, None, 3, 0, None)",
    "xlwings' DLL loaded": "held = ctypes.WinDLL(str(dll_file(64)))",
}
EXCEL_START = """import ctypes, win32file
from formulafit.addin.excel.installation import addin_path
from formulafit.addin.excel.xlam import dll_file
"""


def windows(path):
    return "C:\\" + str(path.relative_to(DRIVE)).replace("/", "\\")


def wine(*command, status=0, **environment):
    command = [windows(word) if isinstance(word, Path) else word for word in command]
    # A pipe would be waited on for as long as any background process lives.
    with tempfile.TemporaryFile() as output:
        relay = ["bash", "-c", ': | wine "$@" > >(cat) 2>&1', "wine", *command]
        done = subprocess.run(relay, stdout=output, stderr=output, cwd=PROFILE, env=os.environ | environment)
        time.sleep(0.3)
        output.seek(0)
        said = output.read().decode(errors="replace")
    assert done.returncode == status, f"{command} ended with {done.returncode}, not {status}:\n{said}"
    return said


def setup(*switches, folder=None, **how):
    # NSIS takes the rest of the line after /D=, without quotes, and Wine would quote a word that has a space.
    wine(SETUP, "/S", *switches, *(f"/D={windows(folder)}".split(" ") if folder else ()), **how)


def python(folder=FOLDER):
    return folder / "formulafit-python" / "python.exe"


def registry(key, name):
    return re.search(rf"{name}\s+REG_\w+\s+(.*)", wine("reg", "query", key, "/v", name))[1].strip()


def users_path():
    wine("reg", "export", r"HKCU\Environment", DRIVE / "environment.reg", "/y")
    exported = (DRIVE / "environment.reg").read_text("utf-16").replace("\\\n", "")
    digits = re.search(r'"Path"=hex\(2\):(.*)', exported)[1]
    return bytes.fromhex(digits.replace(",", "")).decode("utf-16-le").rstrip("\0")


def soon(found, seconds=900):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(1)
    return result


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def contents(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files}


def compiled():
    return list(HOME.rglob("gp.ready"))


@contextmanager
def step(title):
    start = time.monotonic()
    yield
    print(f"ok  {title} ({time.monotonic() - start:.0f} s)")


def prepare_laptop():
    """Another Python has left its traces, there is no Visual C++ runtime, and the folder holds the user's files."""
    trap, user_site = "import os; os._exit(66)\n", PROFILE / "AppData/Roaming/Python/Python311/site-packages"
    for path in (user_site / "other.pth", *(DRIVE / "other" / f"{name}.py" for name in ("numpy", "sitecustomize"))):
        write(path, trap)
    os.environ["PYTHONHOME"] = os.environ["PYTHONPATH"] = r"C:\other"
    os.environ["WINEDLLOVERRIDES"] += ";msvcp140,vcruntime140,vcruntime140_1,vcomp140,concrt140=n;winemenubuilder.exe="
    write(DRIVE / "browser.bat", "@echo %1> C:\\address.txt\r\n")
    os.environ["BROWSER"] = r"C:\browser.bat"
    wine("reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", USERS_PATH, "/f")
    write(FOLDER / "mine" / "notes.txt", "mine")


def fetch(address):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address, timeout=120) as answer:
        return answer.read().decode(errors="replace")


def answers(address):
    try:
        return bool(fetch(address))
    except OSError:
        return False


def install():
    with step("A folder with too long a path is refused"):
        setup(folder=PROFILE / ("long" * 40), status=UNSUITABLE)
    with step("A folder with the user's own formulafit-python is refused"):
        write(script := PROFILE / "work" / "formulafit-python" / "mine.py", "mine")
        setup(folder=PROFILE / "work", status=UNSUITABLE)
        assert list(contents(PROFILE / "work")) == [script]
    with step(f"Silent install into {windows(FOLDER)}"):
        setup(folder=FOLDER)
        assert ADDIN.exists() and len(list(MENU.glob("formulafit *.lnk"))) == 2
        assert users_path() == f"{USERS_PATH};{windows(FOLDER)}"
        assert registry(KEY, "DisplayVersion") in wine(FOLDER / "formulafit.exe", "--version")
        wine("reg", "query", KEY.replace("HKCU", "HKLM"), status=1)
        licences = (FOLDER / "formulafit-licences.txt").read_text("utf-8").lower().replace("_", "-")
        for package in FOLDER.glob("formulafit-python/Lib/site-packages/*.dist-info"):
            name, _, version = package.stem.lower().replace("_", "-").rpartition("-")
            assert f"\n{name} {version}: " in licences, name
    with step("The search is compiled in the background"):
        soon(compiled)


def use():
    with step("The demo, with nothing left to compile"):
        before = set(HOME.rglob("*.nbc"))
        said = wine(FOLDER / "formulafit.exe", "demo", "--out", FOLDER / "mine" / "demo")
        print("   ", re.search("strength = .*", said)[0])
        assert (FOLDER / "mine/demo/model.xlsx").exists() and before and set(HOME.rglob("*.nbc")) == before
    with step("The demo's workbook is read back, and pip is there for plugins"):
        wine(FOLDER / "formulafit.exe", "inspect", FOLDER / "mine/demo/model.xlsx", "--sheet", "Data")
        assert "formulafit" in wine(python(), "-m", "pip", "list", "--disable-pip-version-check")
    with step("A study on two processes"):
        rows = [f"{age},{10 + age**0.5 + age % 3}" for age in range(3, 150, 4)]
        write(table := PROFILE / "ages.csv", "\n".join(["age,strength", *rows]))
        options = "--families", "linear", "--jobs", "2"
        wine(FOLDER / "formulafit.exe", "compare", table, "--target", "strength", *options, "--out", PROFILE / "study")
        assert (PROFILE / "study" / "report.html").exists()
    with step("Worksheet calls through xlwings' DLL and COM server"):
        predicted = worksheet()
        said = wine(python(), "-c", PREDICT, FOLDER / "mine/demo/model.json")
        assert [cell for (cell,) in predicted[1]] == json.loads(said.splitlines()[-1]), said
    with step("The Start menu's workbench serves its page and scripts"):
        wine("start", MENU / "formulafit workbench.lnk")
        address = soon(lambda: (DRIVE / "address.txt").exists() and (DRIVE / "address.txt").read_text().strip())
        page = fetch(address)
        scripts = re.findall(r'<script[^>]* src="([^"]+)"', page)
        assert "formulafit" in page and scripts and all(fetch(urljoin(address, script)) for script in scripts)
        assert list(PROFILE.rglob("formulafit-workbench-*"))
    return address, predicted


def worksheet():
    said = wine(python(), "-c", WORKSHEET, FOLDER / "mine/demo/model.json")
    predicted = json.loads(said.splitlines()[-1])
    assert [type(cell) for column in predicted for (cell,) in column] == [float] * 6, said
    return predicted


def uninstall(folder, *switches, **how):
    # With _?= the uninstaller runs in place and gives its exit code; a copy can delete the original.
    copy = DRIVE / "uninstall.exe"
    copy.write_bytes((folder / "uninstall-formulafit.exe").read_bytes())
    wine(copy, "/S", *switches, *f"_?={windows(folder)}".split(" "), **how)


def upgrade(address, predicted):
    # What an older version would have left: a module that is gone since, and its number.
    write(stale := python().parent / "Lib/site-packages/formulafit/gone.py", "")
    version = registry(KEY, "DisplayVersion")
    wine("reg", "add", KEY, "/v", "DisplayVersion", "/d", "0.0.1", "/f")
    with step("With the workbench running, upgrade and uninstall change nothing"):
        setup(status=IN_USE)
        uninstall(FOLDER, status=IN_USE)
        assert stale.exists() and ADDIN.exists() and answers(address)
    for state, code in EXCEL.items():
        with step(f"With {state}, as in Excel, /CLOSE changes nothing either"):
            command = ["wine", windows(python()), "-c", f"{EXCEL_START}{code}\nprint(flush=True)\ninput()"]
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            ) as excel:
                assert excel.stdout.readline()
                setup("/CLOSE", status=IN_USE)
                assert stale.exists() and excel.poll() is None
    with step("An upgrade whose Python cannot run puts the old version back"):
        setup("/CLOSE", status=FAILED, WINEDLLOVERRIDES=os.environ["WINEDLLOVERRIDES"] + ";vcomp140=")
        assert stale.exists() and registry(KEY, "DisplayVersion") == "0.0.1" and not answers(address)
        assert ADDIN.exists()
    with step("Upgrade in place"):
        setup("/CLOSE")
        assert not stale.exists() and registry(KEY, "DisplayVersion") == version
        assert not (FOLDER / "formulafit-python.old").exists() and users_path().count("formulafit") == 1
        wine(FOLDER / "formulafit.exe", "addin", "doctor")
        assert worksheet() == predicted


def main():
    prepare_laptop()
    install()
    address, predicted = use()
    mine = contents(FOLDER / "mine", HOME / "models")
    assert any(HOME in path.parents for path in mine)
    upgrade(address, predicted)
    with step("An upgrade into another folder, with /NOEXCEL, leaves nothing of the old version"):
        setup("/CLOSE", "/NOEXCEL", folder=OTHER)
        assert [path.name for path in FOLDER.iterdir()] == ["mine"] and not ADDIN.exists()
        assert users_path() == f"{USERS_PATH};{windows(OTHER)}"
        wine(OTHER / "formulafit.exe", "addin", "install")
        write(OTHER / "model.json", "mine")
    with step("Uninstall, leaving the user's models"):
        uninstall(OTHER, "/CLOSE")
        assert [path.name for path in OTHER.iterdir()] == ["model.json"]
        assert contents(FOLDER / "mine", HOME / "models") == mine
        assert not (ADDIN.exists() or list(MENU.glob("formulafit*")) or list(HOME.rglob("*.nbc")))
        assert users_path() == USERS_PATH and not list(PROFILE.rglob("formulafit-workbench-*"))
        wine("reg", "query", KEY, status=1)
    print("The installer passed every check.")


if __name__ == "__main__":
    main()
