"""Pages in Chromium, from local files."""

import contextlib
import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
HOSTILE = "=1+1\t[bold]x[/bold] </pre><script>console.error('ran')</script> ``` \x1b[31m"
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-gpu",
]


@contextlib.contextmanager
def tab(**options):
    """Fails if a page logs anything, or asks for anything but itself."""
    noise = []

    def note(request):
        if not (request.url.startswith("file:") and request.is_navigation_request()):
            noise.append(request.url)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS).new_page(**options)
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(str(error)))
        page.on("request", note)
        yield page
    assert noise == []


@contextlib.contextmanager
def opened(path, **options):
    with tab(**options) as page:
        page.goto(path.as_uri())
        yield page
