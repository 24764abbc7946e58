import base64
import json

import formulafit
from formulafit.testing import sample_table


def test_kept_fits_hold_rows_only_in_rows_files_and_an_edited_one_is_fitted_again(tmp_path, no_drawing):
    table = sample_table()

    def study():
        return formulafit.compare(table, "strength", tmp_path, families=["linear"], sweep=False, jobs=1, word=False)

    first = study().recommended
    (rows,) = (tmp_path / "fits").glob("*.rows.csv")
    content = rows.read_bytes()
    for path in (tmp_path / "fits").glob("*.json"):
        assert "rows" not in json.loads(path.read_text()) and base64.b64encode(content[:60]) not in path.read_bytes()
    rows.write_bytes(content[:-20])
    assert study().recommended.data.y.tolist() == first.data.y.tolist() and rows.read_bytes() == content
