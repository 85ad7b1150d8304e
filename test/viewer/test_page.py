import shutil
import threading
from dataclasses import replace

import pytest
from viewer.browser import ask, open_page, pixels_like

from his_gpt_core.agent import Agent, AgentConfig
from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.viewer.page import Page
from his_gpt_core.viewer.sources import FileSource

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.slow
def test_the_page_shows_the_room_answers_at_the_sliders_time_and_keeps_text_as_text():
    scene = demo_scene()
    scene = replace(
        scene,
        objects=tuple(replace(o, name=MARKUP) if o.label == "plant" else o for o in scene.objects),
    )
    page, stop = (
        Page(FileSource(Agent(AgentConfig(mode="facts")), scene, demo_motion()), port=0),
        threading.Event(),
    )
    assert page.server.get_host() == "127.0.0.1"
    thread = threading.Thread(target=page.run, args=(stop,))
    thread.start()
    try:
        with open_page(page.url) as tab:
            tab.get_by_text("On the sofa").wait_for()
            ask(tab, "How does he get to the fridge?", "Stand up")
            assert pixels_like(tab, "green") > 100 and pixels_like(tab, "yellow") > 500

            tab.locator("input[inputmode=decimal]").first.fill("7")
            tab.get_by_text("Heading for").wait_for()
            ask(tab, "What is he doing?", "is walking")
            ask(tab, MARKUP, MARKUP)
            assert tab.locator("img[src=x]").count() == 0
    finally:
        stop.set()
        thread.join()
