"""Runs `motivic studio` as a user does, for the tests and the benchmark."""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)


class Studio:
    def __init__(self, project, *arguments):
        self.project, self.port, self.token = project, 0, secrets.token_hex(8)
        self.start(*arguments)

    def start(self, *arguments):
        """Starts the server, on the port that it had before, if any."""
        command = [sys.executable, "-m", "motivic", "studio", "--no-browser", *arguments]
        command += ["--project", self.project, "--port", str(self.port)]
        environment = os.environ | {"MOTIVIC_TOKEN": self.token}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        # The address that the command prints, with the token, and the same without it.
        self.url = self.process.stdout.readline().split()[-1]
        self.base = self.url.partition("?")[0]
        self.port = int(self.base.strip("/").rpartition(":")[2])

    def stop(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
