"""The review page in headless Chromium, opened from disk."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from clips import encode, read_csv, write_review
from playwright.sync_api import expect, sync_playwright

import adsme_tf
from adsme_tf.output.store import load_result, save_result

NAME = "<img src=x onerror=alert(1)>é.mp4"
NOTE = '=HYPERLINK("x"), </script><b>a</b>'


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails its test on any request that leaves the disk, console error or dialog."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url)
    )
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    # A reload cancels the picture that is on its way; a missing one fails with another error.
    page.on("requestfailed", lambda request: request.failure == "net::ERR_ABORTED" or faults.append(request))
    for kind in ("pageerror", "dialog"):
        page.on(kind, lambda fault: faults.append(fault))
    yield page
    page.context.close()
    assert faults == []


@pytest.fixture
def run(video, tmp_path):
    return adsme_tf.spot_all(shutil.copy(video, tmp_path / NAME), tmp_path / "out")


@pytest.fixture
def batch(video, tmp_path):
    return adsme_tf.spot_all([shutil.copy(video, tmp_path / name) for name in (NAME, "b.mp4")], tmp_path / "out")


def ranked(result):
    return sorted(result.events, key=lambda event: -event.score)


def visit(page, folder):
    page.goto((folder / "report.html").as_uri())
    expect(page.locator("#summary")).to_contain_text("event")


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, path):
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(path)
    return path


def test_a_loop_plays_the_reported_frames(page, run, tmp_path):
    visit(page, shutil.move(run.folder, tmp_path / "sent on"))
    expect(page.locator("#title")).to_have_text(NAME)
    page.select_option("#speed", "1")
    played = page.evaluate(
        """() => new Promise((resolve) => {
            const seen = [], label = document.getElementById("frame");
            const note = () => seen.push(Number(label.textContent)) > 40 && resolve(seen);
            new MutationObserver(note).observe(label, {childList: true});
        })"""
    )
    event = ranked(adsme_tf.load_results(tmp_path / "sent on")[0])[0]
    frames, start = list(range(event.onset, event.offset + 1)), played.index(event.onset)
    assert played[start : start + len(frames) + 1] == [*frames, event.onset]
    page.locator("#title").click()
    pictures = set()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
        pictures |= {page.locator(view).screenshot() for view in ("#plain", "#magnified")}
    assert len(pictures) >= 5


def test_review_by_keyboard_reload_save_and_score(page, run, tmp_path):
    first, second = ranked(run[0])
    visit(page, run.folder)
    press(page, "wwqpl")
    page.keyboard.type("Surprise\n")
    press(page, "n")
    page.keyboard.type(NOTE + "\n")
    press(page, "ar")
    page.fill("#subject", "p 7")

    adsme_tf.spot_all(run[0].clip.path, run.folder, "flow")  # another model, whose events may differ a little
    page.reload()
    expect(page.locator("#summary")).to_contain_text("1 accepted, 1 rejected")
    expect(page.locator("#events li")).to_have_count(2)
    page.locator("#events li.accepted").click()
    expect(page.locator("#note")).to_have_value(NOTE)
    expect(page.locator("#onset")).to_have_text(str(first.onset + 1))

    review = saved(page, tmp_path / "downloads" / "review.csv")
    rows = {row["decision"]: row for row in read_csv(review)}
    assert (rows["accepted"]["offset"], rows["accepted"]["note"]) == (str(first.offset + 1), "'" + NOTE)
    assert rows["rejected"]["onset"] == str(second.onset)
    counts = adsme_tf.score(review, run.folder / "events.csv").counts
    assert (counts.hits, counts.false, counts.missed) == (1, 1, 0)
    [cached] = adsme_tf.prepare(review, tmp_path / "cache").clips
    assert cached.person == "p 7" and [(x.onset, x.emotion) for x in cached.clip.labels] == [
        (first.onset + 1, "Surprise")
    ]

    # Beside the page, the saved review reaches another browser, where it can be undone.
    shutil.copy(review, run.folder)
    adsme_tf.report(run.folder)
    page.evaluate("localStorage.clear()")
    page.reload()
    page.locator("#events li.accepted").click()
    expect(page.locator("#note")).to_have_value(NOTE)
    press(page, "u")
    page.reload()
    expect(page.locator("#summary")).to_contain_text("0 accepted, 1 rejected")


def test_a_saved_review_has_three_states_no_path_and_can_take_a_verdict_back(page, run, tmp_path):
    def decisions():
        adsme_tf.report(run.folder, review=saved(page, tmp_path / "saved.csv"))
        [result] = adsme_tf.load_results(run.folder)
        return [event.decision for event in sorted(result.events + result.rejected, key=lambda event: -event.score)]

    visit(page, run.folder)
    press(page, "r")
    expect(page.locator("#summary")).to_contain_text("0 accepted, 1 rejected, 1 undecided")
    assert decisions() == ["rejected", "undecided"]
    assert {(row["video"], row["decision"]) for row in read_csv(tmp_path / "saved.csv")} == {
        (NAME, "rejected"),
        (NAME, "undecided"),
    }
    # A colleague decides the other event. This page has not heard of that, and its next review leaves it be.
    adsme_tf.report(run.folder, review=write_review(tmp_path / "b.csv", run[0], [(ranked(run[0])[1], "accepted")]))
    assert decisions() == ["rejected", "accepted"]
    page.reload()
    page.locator("#events li.accepted").click()
    press(page, "u")
    assert decisions() == ["rejected", "undecided"]


def test_a_new_recording_at_the_same_path_starts_afresh(page, run, frames):
    visit(page, run.folder)
    press(page, "a")
    expect(page.locator("#summary")).to_contain_text("1 accepted")
    shutil.copy(saved(page, run.folder.parent / "review.csv"), run.folder)
    adsme_tf.spot_all(encode(run[0].clip.path, [image[:, ::-1] for image in frames]), run.folder)
    page.reload()
    expect(page.locator("#index tbody td:nth-child(4)")).to_have_text(["1", "0"])


def test_a_batch_has_an_index_and_its_review_trains_a_recogniser(page, batch, tmp_path):
    visit(page, batch.folder)
    for result in batch:
        page.get_by_role("link", name=result.clip.name).click()
        expect(page.locator("#title")).to_have_text(result.clip.name)
        expect(page.locator("#events li")).to_have_count(2)
        for event in ranked(result):
            page.keyboard.type("l" + ("surprise" if "brow" in event.movement else "positive") + "\na")
        page.click("#back")
    expect(page.locator("#index tbody td:nth-child(4)")).to_have_text(["2", "2"])
    recognizer = adsme_tf.train_recognizer(saved(page, tmp_path / "review.csv"))
    assert recognizer.provenance["samples"] == {"surprise": 2, "positive": 2}


def test_a_video_that_loads_slowly_shows_nothing_of_another(page, batch):
    visit(page, batch.folder)
    page.get_by_role("link", name=NAME).click()
    expect(page.locator("#events li")).to_have_count(2)
    page.click("#back")
    page.evaluate("void (document.head.append = (script) => (window.held = script))")
    page.get_by_role("link", name="b.mp4").click()
    expect(page.locator("#title")).to_have_text("b.mp4")
    assert page.locator("#events li").count() == 0 and page.inner_text("#summary") == "Loading…"

    page.click("#back")
    expect(page.locator("#index")).to_be_visible()
    page.evaluate("new Promise((resolve) => (held.onload = resolve, document.head.appendChild(held)))")
    press(page, "a")
    assert not page.is_visible("#video") and page.evaluate("localStorage.length") == 0


@pytest.mark.parametrize("answer", ["resolve", "reject"])
def test_the_store_is_not_touched_until_the_browser_has_answered(page, run, answer):
    """Touched sooner, it is now and then one that keeps nothing."""
    page.add_init_script(
        """indexedDB.databases = () => new Promise((resolve, reject) => (window.answers = {resolve, reject}));
        const store = Object.getOwnPropertyDescriptor(window, "localStorage").get;
        Object.defineProperty(window, "localStorage", {get: () => ((window.touched = true), store.call(window))});"""
    )
    page.goto((run.folder / "report.html").as_uri())
    assert not page.evaluate("window.touched")
    page.evaluate(f"answers.{answer}()")
    expect(page.locator("#events li")).to_have_count(2)
    assert page.evaluate("window.touched")


def test_the_slider_shows_weaker_candidates(page, run):
    adsme_tf.report(run.folder, threshold=50)
    visit(page, run.folder)
    expect(page.locator("#nothing")).to_contain_text("No event passed")
    press(page, "arjq")
    page.locator("#weaker").fill("100")
    expect(page.locator("#events li.weak")).to_have_count(2)
    expect(page.locator("#frame")).not_to_be_empty()


@pytest.mark.parametrize("width", [1366, 390])
def test_five_hundred_events_fit_the_screen(page, run, width):
    [file] = (run.folder / "scores").glob("*.h5")
    result, count = load_result(file), 250

    def later(event, copy):
        frames = {name: getattr(event, name) + 150 * copy for name in ("onset", "apex", "offset")}
        return replace(event, **frames, **{f"{name}_s": frame / 30 for name, frame in frames.items()})

    steps = {
        name: np.concatenate([getattr(result, name)] * count)
        for name in ("track", "pose", "log_likelihood", "curve", "reasons")
    }
    timeline = replace(result.timeline, numbers=np.arange(150 * count), times=np.arange(150 * count) / 30)
    time = np.concatenate([result.time + 5 * copy for copy in range(count)])
    events = [later(event, copy) for copy in range(count) for event in result.events]
    save_result(file, replace(result, timeline=timeline, time=time, candidates=events, **steps))
    adsme_tf.report(run.folder)
    page.set_viewport_size({"width": width, "height": 768})
    visit(page, run.folder)
    expect(page.locator("#events li")).to_have_count(500)
    press(page, "a" * 30)
    expect(page.locator("#summary")).to_contain_text("30 accepted")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.getElementById('events').scrollTop") > 0
