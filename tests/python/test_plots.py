"""Each plot shows its result's numbers, with labelled axes and no text on other text."""

import itertools
import os

import matplotlib.pyplot as plt
import pytest
from matplotlib.text import Text

import warpwise as ww

H100 = {"gpu": "h100-sxm"}
SAXPY = "examples/saxpy.toml"
RESULTS = {
    "occupancy": lambda: ww.occupancy(**H100, block=256, regs=72, smem="12K"),
    "roofline": lambda: ww.roofline(SAXPY, **H100),
    "ilp": lambda: ww.ilp(**H100, ops_per_access=8),
    "banks": lambda: ww.banks(**H100, bytes=4, index="lane < 8 ? lane * 32 : lane"),
    "sectors": lambda: ww.coalesce(**H100, bytes=4, index="lane * 3"),
    "bounds": lambda: ww.predict(SAXPY, **H100),
    "stalls": lambda: ww.simulate(SAXPY, **H100, grid=1056),
    "timeline": lambda: ww.timeline(SAXPY, **H100, grid=264),
    "accuracy": lambda: ww.validate(**H100, batch="base", only="saxpy", level="ptx"),
}


@pytest.fixture(autouse=True)
def off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def drawn_texts(figure, monkeypatch):
    drawn, draw = {}, Text.draw

    def note(text, renderer):
        draw(text, renderer)
        if text.get_text() and text.get_visible():
            drawn[id(text)] = (text.get_text(), text.get_window_extent(renderer))

    figure.canvas.draw()  # settles the layout
    figure.set_layout_engine("none")
    monkeypatch.setattr(Text, "draw", note)
    figure.canvas.draw()
    return list(drawn.values())


@pytest.mark.parametrize("name", ww.plot.__all__)
def test_layout(name, monkeypatch):
    figure = getattr(ww.plot, name)(RESULTS[name]())
    if folder := os.environ.get("WARPWISE_PLOTS"):  # to look at them
        figure.savefig(f"{folder}/{name}.png")
    assert all(ax.get_xlabel() and ax.has_data() for ax in figure.axes) and figure.axes[0].get_ylabel()
    texts = drawn_texts(figure, monkeypatch)
    assert len(texts) > 8
    assert [(a, b) for (a, one), (b, two) in itertools.combinations(texts, 2) if one.overlaps(two)] == []
    page = figure.bbox.padded(1)
    assert [text for text, box in texts if not (page.contains(*box.p0) and page.contains(*box.p1))] == []


def test_the_marks_are_the_results():
    marks = [ax.lines[1].get_xydata().tolist() for ax in ww.plot.occupancy(RESULTS["occupancy"]()).axes]
    assert marks == [[[256, 37.5]], [[72, 37.5]], [[12, 37.5]]]
    free, clashing = ww.plot.banks(RESULTS["banks"]()).axes[0].lines
    assert clashing.get_xydata().tolist() == [[lane, 0] for lane in range(8)] and len(free.get_xdata()) == 24
    result = RESULTS["bounds"]()
    assert ww.plot.bounds(result).axes[0].patches[0].get_width() == result.bounds_us["dram"]


def test_the_wrong_result_is_named():
    with pytest.raises(TypeError, match=r"warpwise\.banks"):
        ww.plot.banks(RESULTS["bounds"]())
    with pytest.raises(ww.InputError, match="nothing to draw"):
        ww.plot.bounds(ww.predict(SAXPY, **H100, block=2048))
