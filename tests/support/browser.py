"""The workbench as a process, and a tab on it that is driven as a user would."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def workbench(*words, cells=b"", **how):
    """The process, with its `address`. `how` is for `Popen`."""
    command = [sys.executable, "-m", "formulafit", "app", "--no-browser", *map(str, words)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **how) as process:
        try:
            process.stdin.write(cells)
            process.stdin.close()
            process.address = process.stdout.readline().decode().split()[-1]
            yield process
        finally:
            process.terminate()


class Tab:
    """Everything is found by its role and name, as a screen reader finds it."""

    def __init__(self, context, address):
        self.page, self.faults, self.requests = context.new_page(), [], []
        context.set_default_timeout(180_000)  # the first search may have to be compiled
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(address)

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def press(self, name):
        self._click(self.button(name))

    def turn_to(self, name):
        self._click(self.page.get_by_role("tab", name=name).first)

    def _click(self, control):
        """No user acts again within a redraw, and a click on a control that the server has just replaced is lost."""
        control.click()
        self.page.wait_for_timeout(300)

    def see(self, words):
        found = self.page.get_by_text(words).first
        found.wait_for()
        return found

    def field(self, label):
        return self.page.get_by_label(label, exact=True).first

    def select(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option).first.click()

    def give(self, files, button="Choose a file"):
        with self.page.expect_file_chooser() as dialog:
            self.press(button)
        dialog.value.set_files(files)

    def download(self, name, folder):
        with self.page.expect_download() as arrival:
            self.press(name)
        arrival.value.save_as(path := folder / arrival.value.suggested_filename)
        return path

    def commands(self):
        return self.page.locator(".command .lines").last.inner_text().splitlines()
