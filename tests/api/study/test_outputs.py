import json

import pytest
from study_tables import mixes

import formulafit
from formulafit.core.errors import FormulaFitError
from formulafit.core.saving.inventory import NAME

pytestmark = pytest.mark.usefixtures("no_drawing")


def run(out, target, *families):
    table = mixes(10).assign(modulus=lambda t: t["strength"] ** 0.5)
    options = {"inputs": ["cement", "age"], "folds": 2, "sweep": False, "jobs": 1, "word": False}
    return formulafit.compare(table, target, out, families=families, **options)


def results(folder):
    return {path for path in folder.rglob("[!.]*") if path.is_file() and path.parent.name != "fits"}


def test_a_second_study_leaves_nothing_of_the_first(tmp_path):
    run(tmp_path, "strength", "linear", "tree")
    (own := tmp_path / "report.pdf").write_text("compiled by the user")
    second = run(tmp_path, "strength", "linear")
    assert results(tmp_path) == {*second.files, own} and second.notes[-1].endswith("this run: report.pdf.")

    both = run(tmp_path, ["strength", "modulus"], "linear")
    assert results(tmp_path) == {*both["strength"].files, *both["modulus"].files, own}
    with pytest.raises(FormulaFitError, match="holds a study"):
        formulafit.report(second.recommended, out=tmp_path / "modulus")
    last = run(tmp_path, "modulus", "linear")
    assert results(tmp_path) == {*last.files, own} and not (tmp_path / "strength").exists()


def test_a_study_of_two_targets_with_inventories_of_version_1_is_replaced(tmp_path):
    run(tmp_path, ["strength", "modulus"], "linear")
    listed = json.loads((tmp_path / NAME).read_text())["sets"]["report"]
    for name in (NAME, "report.html", "report.tex", "study.xlsx"):
        (tmp_path / name).unlink()
    for target in ("strength", "modulus"):
        files = {name.removeprefix(f"{target}/"): sha for name, sha in listed.items() if name.startswith(target)}
        (tmp_path / target / NAME).write_text(json.dumps({"version": 1, "files": files}))
    (tmp_path / "modulus" / "report.tex").write_text("edited")
    last = run(tmp_path, "strength", "linear")
    backup = tmp_path / "formulafit-backup-1"
    assert results(tmp_path) == {*last.files, backup / "study.json", backup / "modulus" / "report.tex"}
