"""Takes the manual's picture of a report: python tools/draw_report.py docs/images/report.png.

It needs Playwright and Chromium.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from llk_agents import evaluate, write_report

if __name__ == "__main__":
    policies = {"mine": "first", "random": "random"}
    evaluation = evaluate(policies, "LianLianKan-Gravity-8x8-v0", boards="test", episodes=100)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_report(evaluation, report := Path(folder, "report.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 860, "height": 700})
        page.goto(report.as_uri())
        end = page.locator("details").first.evaluate("game => game.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": 860, "height": end}
        page.screenshot(path=sys.argv[1], full_page=True, clip=clip, animations="disabled")
