"""`to_html()` in Chromium."""

import numpy as np
import pytest

import pe_lab

pytestmark = pytest.mark.browser


def model(texts):
    return [[0.1, 0.9] if "not" in text and "bad" in text else [0.6, 0.4] for text in texts]


@pytest.fixture
def show(chromium, tmp_path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page, events = driver.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))

        def open_page(e):
            (tmp_path / "e.html").write_text(e.to_html(), "utf-8")
            page.goto((tmp_path / "e.html").as_uri())
            return page

        yield open_page
        assert events == [(tmp_path / "e.html").as_uri()]


def lit(page):
    return page.locator("#text span").evaluate_all(
        "spans => spans.flatMap((s, k) => getComputedStyle(s).outlineStyle == 'none' ? [] : [k])"
    )


def test_hovering_lights_a_groups_words_and_clicking_folds_it(show):
    text = 'not <script>alert(1)</script> & "so" bad\n这 فيلم'
    e = pe_lab.explain(text, model, probes=None)
    page = show(e)
    assert page.locator("#text").inner_text() == text
    assert lit(page) == []
    first, word = page.locator(f"#n{len(e.words)}"), page.locator("#n0")
    first.hover()
    assert [e.words[position] for position in lit(page)] == ["not", "bad"]
    assert word.is_visible()
    first.click()
    assert not word.is_visible()
    first.press("Enter")
    assert word.is_visible()


def test_a_long_text_starts_folded_but_for_what_matters(show):
    words = [f"w{k}" for k in range(200)]
    words[20], words[150] = "not", "bad"
    e = pe_lab.explain(" ".join(words), model, probes=None)
    page = show(e)
    shown = page.locator("#tree .word").evaluate_all("all => all.map(w => w.checkVisibility())")
    assert 2 <= np.sum(shown) <= 32
    assert page.locator("#n20").is_visible() and page.locator("#n150").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
