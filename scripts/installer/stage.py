"""Lays out what the installer holds, around a site-packages that is already there. build_installer.sh runs it."""

import io
import shutil
import sys
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import resvg_py
from licences import licences
from PIL import Image

HERE = Path(__file__).parent
FOLDER = "formulafit-python"
# Tk is left out. pip, setuptools and the like are packages for Linux there.
UNUSED_CONDA = {"tk", "pip", "setuptools", "wheel", "packaging", "tzdata", "ca-certificates"}
UNUSED_PYTHON = shutil.ignore_patterns(
    "site-packages", "__pycache__", "test", "tests", "idlelib", "tkinter", "turtle*", "ensurepip", "lib2to3",
    "_tkinter.pyd", "_test*", "*_test.pyd", "tcl*.dll", "tk*.dll", "*.ico",
)  # fmt: skip
UNUSED_PACKAGES = (
    # xlwings PRO is not open source, and may not be passed on.
    "xlwings/pro", "xlwings/xlwingslib.*", "xlwings-*/LICENSE_PRO.txt",
    # pywin32's editor needs a DLL that Windows lacks, and its server parts have no use here.
    "pythonwin", "adodbapi", "isapi", "PyWin32.chm", "win32/pythonservice.exe",
    "pywin32-*/licenses/pythonwin", "pywin32-*/licenses/adodbapi",
    # Only the browser libraries that the workbench uses are passed on: notices.txt names them.
    "nicegui/static/unocss", "nicegui/static/tailwindcss*", "nicegui/elements/echart/dist/echarts-gl*",
    # These hold paths of the machine that builds.
    "bin", "*.dist-info/direct_url.json",
    "**/tests",
)  # fmt: skip


def add_python(conda, python):
    """One folder with every DLL, Microsoft's runtime among them, so that nothing is looked for on the PATH."""
    for part in ("Lib", "DLLs"):
        shutil.copytree(conda / part, python / part, ignore=UNUSED_PYTHON, dirs_exist_ok=True)
    site = python / "Lib" / "site-packages"
    for folder in (conda / "Library" / "bin", conda, site / "pywin32_system32"):
        names = {path.name for path in (*folder.glob("*.dll"), *folder.glob("python*.exe"))}
        for name in names - UNUSED_PYTHON(folder, names):
            shutil.copy2(folder / name, python)
    # With this file Python ignores PYTHONHOME, PYTHONPATH and the registry. It does not say "import site", which
    # would bring in the packages of another Python's `pip install --user`; so pywin32's folders are named here.
    (library,) = conda.glob("python3?*.dll")
    paths = ["Lib", "DLLs", r"Lib\site-packages", r"Lib\site-packages\win32", r"Lib\site-packages\win32\lib"]
    (python / f"{library.stem}._pth").write_text("\n".join(paths) + "\n")
    shutil.copy(HERE / "steps.py", python)


def empty_unused_elements(site):
    """NiceGUI's maps, editors and the like. It needs their folders to be there."""
    for bundle in site.glob("nicegui/elements/*/dist"):
        if bundle.parent.name != "echart":
            shutil.rmtree(bundle)
            bundle.mkdir()
            (bundle / "left-out.txt").touch()


def command(site):
    """formulafit.exe as pip makes it, a launcher with a script behind it, but with a relative path to Python."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr(
            "__main__.py", "from formulafit.cli.main import main\nif __name__ == '__main__':\n    main()\n"
        )
    launcher = (site / "pip" / "_vendor" / "distlib" / "t64.exe").read_bytes()
    return launcher + rf"#!<launcher_dir>\{FOLDER}\python.exe".encode() + b"\n" + script.getvalue()


def draw(svg, stage):
    """The workbench's icon for Windows, and on the panel of the first and last pages, at twice its size."""
    icon = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(svg), width=256, height=256))))
    icon.save(stage / FOLDER / "formulafit.ico", sizes=[(size, size) for size in (16, 24, 32, 48, 64, 256)])
    panel = Image.new("RGB", (328, 628), icon.getpixel((128, 8))[:3])
    panel.paste(icon, (36, 120), icon)
    panel.save(stage / "panel.bmp")


def main(conda, stage):
    python = stage / FOLDER
    site = python / "Lib" / "site-packages"
    for pattern in UNUSED_PACKAGES:
        for path in sorted(site.glob(pattern), reverse=True):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    empty_unused_elements(site)
    add_python(conda, python)
    (stage / "formulafit.exe").write_bytes(command(site))
    (stage / "formulafit-licences.txt").write_text(licences(conda, UNUSED_CONDA, site), "utf-8-sig", newline="\r\n")
    draw(site / "formulafit" / "workbench" / "static" / "icon.svg", stage)

    files = [path for path in python.rglob("*") if path.is_file()]
    (ours,) = distributions(name="formulafit", path=[str(site)])
    facts = {
        "VERSION": ours.version,
        "KILOBYTES": sum(path.stat().st_size for path in files) // 1024,
        "LONGEST_NAME": max(len(str(path.relative_to(stage))) for path in files),
    }
    (stage / "facts.nsh").write_text("".join(f"!define {name} {value}\n" for name, value in facts.items()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
