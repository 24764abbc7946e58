"""The wheel holds everything, works outside the checkout, and takes a stranger's plugin."""

import configparser
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ["addin", "analysis", "api", "cli", "core", "exporters", "plugins", "reports", "templates", "workbench"]
CACHES = shutil.ignore_patterns("__pycache__", "*.egg-info", "build")


def installed_name(path):
    parts = path.relative_to(ROOT).parts
    return "/".join(("formulafit", *(parts[1:] if parts[0] == "api" else parts)))


def source_files():
    found = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    return [path for path in found if path.is_file() and "__pycache__" not in path.parts]


def pip(*args):
    subprocess.run([sys.executable, "-m", "pip", *args, "--quiet", "--no-deps", "--no-build-isolation"], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=CACHES)
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    pip("wheel", copy, "--wheel-dir", copy / "dist")
    return next((copy / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def run(wheel, tmp_path_factory):
    """Python with the wheel and the example plugin installed, and blind to the checkout."""
    home = tmp_path_factory.mktemp("home")
    plugin = shutil.copytree(ROOT / "examples" / "plugin", home / "plugin", ignore=CACHES)
    pip("install", wheel, plugin, "--target", home / "site")
    # -S skips the .pth file through which an editable install would be found.
    libraries = [folder for folder in sys.path if Path(folder).name in ("site-packages", "dist-packages")]
    path = os.pathsep.join([str(home / "site"), *libraries])

    def run(*args):
        environment = {**os.environ, "PYTHONPATH": path, "PYTHONUTF8": "1"}
        done = subprocess.run(
            [sys.executable, "-S", *args], cwd=home, env=environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run.home = home
    return run


def test_every_package_is_listed():
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    found = {installed_name(path.parent).replace("/", ".") for path in source_files() if path.suffix == ".py"}
    assert set(config["options"]["packages"].split()) == found


def test_the_wheel_holds_every_source_file(wheel):
    assert {installed_name(path) for path in source_files()} <= set(zipfile.ZipFile(wheel).namelist())


def test_the_wheel_fits_and_exports_with_a_strangers_plugin(run):
    assert run("-c", "import formulafit; print(formulafit.__file__)").startswith(str(run.home))
    listing = run("-m", "formulafit", "families")
    assert "powerlaw: available" in listing
    assert "failed to load" not in listing
    rows = [f"{a},{b},{3 * a**2 / b}" for a in (1, 2, 3, 5) for b in (2, 4, 5, 8)]
    (run.home / "table.csv").write_text("\n".join(["a,b,y", *rows]))
    run(
        "-m",
        "formulafit",
        "fit",
        "table.csv",
        "--target",
        "y",
        "--family",
        "powerlaw",
        "--set",
        "ridge=0",
        "--out",
        "out",
    )
    assert {path.name for path in (run.home / "out").glob("m*")} == {
        "model.json",
        "model.rows.csv",
        "model.xlsx",
        "model.tex",
        "model.py",
    }
    assert "    y = 3*a^2*b^(-1)\n" in run("-m", "formulafit", "export", "out/model.xlsx", "--to", "markdown")
    assert run("-m", "formulafit", "inputs", "out/model.json").split() == ["a", "b"]


def test_the_strangers_family_keeps_the_contract(run):
    assert " passed" in run("-m", "pytest", "-q", "-p", "no:cacheprovider", "plugin/test_powerlaw.py")


def test_help_and_plugins_load_no_heavy_library(run):
    script = (
        "import sys; from formulafit.cli.main import formulafit as cli; from formulafit.core.host import host;"
        "cli(['--help'], standalone_mode=False); host();"
        "print('heavy:', *{'numba', 'sklearn', 'sympy', 'matplotlib', 'scipy', 'pandas', 'xlwings'} & set(sys.modules))"
    )
    assert run("-c", script).splitlines()[-1] == "heavy:"
