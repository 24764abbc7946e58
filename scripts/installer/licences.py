"""The licences of everything that the installer holds, as one text."""

import json
import re
from importlib.metadata import distributions
from pathlib import Path

_LICENCE = re.compile(r"(licen[cs]e|copying|notice)(?!.*\.(pyi?|rtf|docx)$)", re.IGNORECASE)
_NSIS = Path("/usr/share/doc/nsis/copyright")
_RULE = "=" * 100
# SQLite is in the public domain, and vc is a package without files.
_NEED_NONE = {"libsqlite", "vc"}


def _conda(prefix, unused):
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_bytes())
        if package["name"] not in unused:
            folder = Path(package["extracted_package_dir"], "info", "licenses")
            files = {str(path.relative_to(folder)): path for path in folder.rglob("*")}
            yield package["name"], package["version"], package["license"], files


def _wheels(site):
    for wheel in sorted(distributions(path=[str(site)]), key=lambda wheel: wheel.name.lower()):
        fields = wheel.metadata
        classified = [line.split(" :: ")[-1] for line in fields.get_all("Classifier", []) if line.startswith("License")]
        kind = fields.get("License-Expression") or ", ".join(classified) or fields.get("License", "").partition("\n")[0]
        yield wheel.name, wheel.version, kind or "see below", {str(file): file.locate() for file in wheel.files}


def _text(path):
    content = path.read_bytes()
    encoding = "utf-16" if content[:2] == b"\xff\xfe" else "utf-8-sig"
    return "\n".join(content.decode(encoding, "replace").splitlines()).strip()


def licences(conda, unused, site):
    """A list of the parts, then their texts. A part with neither a text nor a paragraph in notices.txt is an error."""
    notices = _text(Path(__file__).with_name("notices.txt"))
    listed, texts = [], []
    for name, version, kind, files in [*_conda(conda, unused), *_wheels(site)]:
        found = {label: _text(path) for label, path in files.items() if _LICENCE.search(label) and path.is_file()}
        if not (found or name in _NEED_NONE or f"\n{name}:" in notices):
            raise SystemExit(f"{name} comes without the text of its licence. Add it to scripts/installer/notices.txt.")
        listed.append(f"{name} {version}: {kind}")
        texts += [f"{_RULE}\n{name} {version}, {label}\n{_RULE}\n{text}" for label, text in found.items()]
    for path in sorted(Path(__file__).with_name("texts").iterdir()):
        texts.append(f"{_RULE}\n{path.stem}\n{_RULE}\n{_text(path)}")
    texts.append(f"{_RULE}\nNSIS, which made the installer and the uninstaller\n{_RULE}\n{_text(_NSIS)}")
    return "\n\n".join(
        ["What formulafit for Windows holds, and under which licences", "\n".join(listed), notices, *texts]
    )
