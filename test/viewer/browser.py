"""The page in headless Chromium."""

import io
import shutil
from contextlib import contextmanager

import numpy as np
from PIL import Image

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
]


@contextmanager
def open_page(url, width=900, height=520):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        tab = browser.new_page(viewport={"width": width, "height": height})
        tab.set_default_timeout(120_000)
        tab.route(
            lambda address: not address.startswith((url, "blob:", "data:")),
            lambda route: route.abort(),
        )
        tab.goto(url)
        tab.add_style_tag(
            content=".mantine-Notifications-root {display: none}"
        )  # the warning of software WebGL
        yield tab
        browser.close()


def ask(tab, question, words_of_the_answer):
    box = tab.locator("form input").first
    box.fill(question)
    tab.get_by_role("button", name="Ask").click()
    tab.get_by_text(words_of_the_answer).first.wait_for()


def pixels_like(tab, colour):
    red, green, blue = np.asarray(
        Image.open(io.BytesIO(tab.screenshot())).convert("RGB"), int
    ).transpose(2, 0, 1)
    is_like = {
        "green": (green > red + 100) & (green > blue + 50),
        "yellow": (green > blue + 130) & (red > green),
    }
    return int(is_like[colour].sum())
