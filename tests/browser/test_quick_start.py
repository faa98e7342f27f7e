"""The main job, end to end: draw a confound in the quick start and watch the posterior move."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.workbench_page import WorkbenchPage

QUICK_START = Path(__file__).parents[2] / "notebooks" / "00-quick-start.ipynb"


def test_drawing_a_confound_moves_the_average_effect(open_notebook):
    notebook = open_notebook(file=QUICK_START)
    notebook.run_all()
    bench = WorkbenchPage(notebook, notebook.page)
    assert bench.answer()[0] == pytest.approx(0.65, abs=0.011)
    expect(bench.curves()).to_have_count(2)
    posterior = bench.cards.locator('.mark-line path[stroke="#0072b2"]')
    before = posterior.get_attribute("d")

    bench.editor.connect("X", "Y", confound=True)
    assert bench.answer() == pytest.approx((0.56, 0.12), abs=0.016)
    expect(posterior).not_to_have_attribute("d", before)
    expect(bench.cards).to_contain_text("Not identified")
    assert notebook.evaluate("[bench.fit.sampler, bench.model.dag.confounds]") == [
        "fast",
        [["X", "Y"]],
    ]
    assert notebook.page_errors == []
