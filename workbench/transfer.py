"""Files on their way in and out of the page."""

import io
import zipfile
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

from nicegui import events, ui

from formulafit.core.errors import FormulaFitError
from formulafit.core.stored.rowsfile import rows_path
from formulafit.core.table.limits import MAX_FILE_BYTES, check_limit
from formulafit.workbench.sources import Source
from formulafit.workbench.widgets import box, button
from formulafit.workbench.work import RESULTS, Work


class Inlet:
    """Hands `take` a file that is chosen. The page's last inlet for `drops` also gets what is dropped or pasted.

    A rows file that comes with a model file is kept beside it.
    """

    def __init__(self, work: Work, take: Callable[[Source], None], *, drops: bool = True) -> None:
        async def arrived(event: events.MultiUploadEventArguments) -> None:
            folder = work.new_folder()
            paths = [folder / (file.name or "table") for file in event.files]
            rows = {rows_path(path) for path in paths if path.suffix.lower() == ".json"}
            if len(main := [path for path in paths if path not in rows]) > 1:
                return refuse("Give one file at a time, or a model file together with its rows file.")
            try:
                for file, path in zip(event.files, paths, strict=True):
                    await file.save(path)
            except OSError as error:
                return refuse(f"{path.name} could not be received: {error.strerror}.")
            return take(Source.of_upload(main[0]))

        def too_large(event: events.GenericEventArguments) -> None:
            try:
                check_limit(str(event.args["name"]), int(event.args["size"]), MAX_FILE_BYTES, "bytes")
            except FormulaFitError as error:
                refuse(str(error))

        def refuse(message: str) -> None:
            ui.notify(message, type="negative", position="top", multi_line=True, timeout=15_000)

        unread = "The browser could not read that. Give a file, not a folder, and close it in other programs."
        self._upload = ui.upload(multiple=True, auto_upload=True, max_file_size=MAX_FILE_BYTES, on_multi_upload=arrived)
        self._upload.classes("inlet drops" if drops else "inlet").on("failed", lambda: refuse(unread), args=[])
        # Emptied, it takes the same file again.
        self._upload.on("finish", js_handler=f"() => getElement({self._upload.id}).$refs.qRef.reset()")
        self._upload.on("rejected", too_large, js_handler="([{file}]) => emit({name: file.name, size: file.size})")

    def button(self, words: str, icon: str = "o_folder_open", kind: str = "outline") -> ui.button:
        # A browser opens its file dialog only within the user's own click.
        pick = f"() => getElement({self._upload.id}).$refs.qRef.pickFiles()"
        return button(words, None, icon, kind).on("click", js_handler=pick)


def paste_button(kind: str = "outline") -> ui.button:
    return button("Paste cells", None, "content_paste", kind).on("click", js_handler="() => pasteCells()")


def download(name: str, content: str | bytes) -> None:
    ui.download.content(content, name, "application/octet-stream")


def download_button(words: str, name: str, make: Callable[[], str | bytes]) -> ui.button:
    return button(words, lambda: download(name, make()), "o_file_download")


def report_button(page: Path) -> None:
    """Opens a page that lies in a served folder."""
    link = button("Open the report", None, "o_open_in_new", "unelevated").props("target=_blank")
    link.props["href"] = f"{RESULTS}/{page.parent.name}/{page.name}"


def zipped_folder(folder: Path) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return stream.getvalue()


def picture(path: Path, description: str) -> None:
    source = f"data:image/png;base64,{b64encode(path.read_bytes()).decode()}"
    box("picture", "img").props.update(src=source, alt=description)
