"""The studio in Chromium. Any console error or outside request fails a test."""

import os

import pytest
from playwright.sync_api import expect
from studio_page import StudioPage
from studio_server import CHROMIUM, Studio, chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (CHROMIUM or os.environ.get("CI")):
        pytest.skip("needs Chromium")
    with chromium() as browser:
        yield browser.new_context()


@pytest.fixture(scope="module")
def studio(browser, tmp_path_factory):
    with Studio(tmp_path_factory.mktemp("studio") / "work.json") as studio:
        studio.fresh = studio.project.read_bytes()
        yield studio


@pytest.fixture(scope="module")
def tab(browser, studio):
    return StudioPage(browser, studio)


@pytest.fixture
def page(tab, studio):
    studio.project.write_bytes(studio.fresh)
    with tab as page:
        yield page
