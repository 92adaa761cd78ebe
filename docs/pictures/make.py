"""Draws the manual's pictures from the running app: `python -m docs.pictures.make`."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.browser import App, launch_browser, serve_app

HERE = Path(__file__).parent


def take_screenshot(app: App) -> Image.Image:
    return Image.open(io.BytesIO(app.page.screenshot())).convert("RGB")


def save_still(app: App, name: str) -> None:
    app.page.mouse.move(0, 0)
    take_screenshot(app).save(HERE / f"{name}.png", optimize=True)


def record_drag(app: App) -> None:
    frames = []
    with app.hold_slider(0.2):
        for angle in np.linspace(0, 2 * np.pi, 48, endpoint=False):
            app.move_pointer(0.2 * np.exp(0.9 * np.sin(angle)))
            frames.append(take_screenshot(app))
        app.move_pointer(0.2)
    # With one palette, each frame stores only what has changed.
    (width, height), strip = frames[0].size, Image.fromarray(np.vstack(frames)).quantize(255)
    tops = range(0, strip.height, height)
    first, *rest = (strip.crop((0, top, width, top + height)) for top in tops)
    first.save(HERE / "drag.gif", save_all=True, append_images=rest, duration=90, loop=0)


def record_presentation(app: App) -> None:
    for name, threshold in {"Screening": 0.08, "Balanced": 0.2}.items():
        with app.hold_slider(0.5):
            app.move_pointer(threshold)
        app.wait_until_idle().click("Set up").page.get_by_role("textbox", name="Name").fill(name)
        app.click("Pin this threshold").page.keyboard.press("Escape")
        app.wait_until_idle()
    app.click("Screening").click("Full screen")
    save_still(app, "present")


def main() -> None:
    with (
        serve_app() as address,
        sync_playwright() as playwright,
        launch_browser(playwright) as browser,
    ):
        app = App(browser, address).open()
        record_drag(app)
        save_still(app.wait_until_idle().go_to_page("Fairness"), "fairness")
        app.go_to_page("Choose").click("Find 95% of cases", "radio").click("everywhere")
        save_still(app, "choose")
        prevalence = app.go_to_page("In practice").page.get_by_role("spinbutton").first
        prevalence.fill("8")
        prevalence.blur()
        save_still(app.wait_until_idle(), "in-practice")
        record_presentation(App(browser, address, 1280, 720).open("present"))


if __name__ == "__main__":
    main()
