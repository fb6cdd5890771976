"""The report in a real browser."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from tests.samples import scenes
from wsis_jax import label, report, write_dataset

MARKUP = "</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture
def page():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with sync_playwright() as driver:
        tab, events = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        tab.on("pageerror", lambda error: events.append(error))
        tab.on("request", lambda request: request.url.endswith("report.html") or events.append(request.url))
        yield tab
        assert events == []


def open_report(page, folder, dataset, method):
    write_dataset(dataset, folder / "true.json")
    labelled = label(folder / "true.json", folder / "masks.json", method=method)
    report(folder / "true.json", folder / "masks.json", folder / "report.html")
    page.goto((folder / "report.html").as_uri())
    return labelled


def shown(page):
    return page.locator("#cards figcaption b").all_text_contents()


def test_sorting_filtering_and_metrics(page, tmp_path):
    labelled = open_report(page, tmp_path, scenes(tmp_path, 8, ("disc", MARKUP, "crème")), "grabcut")
    worst = {sample.file_name: round(sample.instances.score.min(), 3) for sample in labelled}
    assert shown(page) == sorted(worst, key=worst.get)
    page.select_option("#class", label=MARKUP)
    assert set(shown(page)) == {sample.file_name for sample in labelled if 1 in sample.instances.class_id}
    assert all(chip.startswith(MARKUP) for chip in page.locator(".chips span").all_text_contents())
    assert (page.title(), page.locator("img").count()) == ("masks.json: mask report", 0)
    assert (page.locator("#curves figure").count(), page.locator("#confusion tr").count()) == (3, 5)
    page.locator("#cards .picture").first.click()
    page.locator("#zoom .picture").wait_for()


def test_many_images_are_paged(page, tmp_path):
    few = scenes(tmp_path).without_masks()
    many = tuple(replace(sample, file_name=f"{n}/{sample.file_name}") for n in range(20) for sample in few)
    open_report(page, tmp_path, replace(few, samples=many), "box")
    page.click("#next")
    assert (page.text_content("#status"), len(shown(page)), page.locator("#metrics").count()) == (
        "49 to 96 of 120",
        48,
        0,
    )
    page.fill("#search", "19/")
    assert len(shown(page)) == 6
