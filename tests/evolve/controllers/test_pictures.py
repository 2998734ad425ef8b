import base64
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from evohw.evolve.controllers.pictures import draw_network, draw_raster

ODD = "</text><script>&\"'"


def parts(drawing, tag):
    return ElementTree.fromstring(drawing.svg).findall(f".//{{*}}{tag}")


def pixels(drawing):
    (image,) = parts(drawing, "image")
    content = base64.b64decode(image.get("href").partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB")).astype(int)


def test_a_network_shows_signs_sizes_and_only_what_is_linked():
    weights = np.zeros((5, 3))
    weights[0, 2], weights[4, 0] = 0.5, -2
    drawing = draw_network([ODD, "unused"], ["motor", "dead", "hidden\0"], weights, 1)
    assert [text.text for text in parts(drawing, "text")][:3] == [ODD, "motor", "hidden\ufffd"]
    weak, strong = (path for path in parts(drawing, "path") if path.get("stroke"))
    assert (weak.get("stroke"), strong.get("stroke")) == ("#0072b2", "#d55e00")
    assert float(weak.get("stroke-width")) < float(strong.get("stroke-width"))


def test_a_large_network_is_a_matrix():
    weights = np.random.default_rng(0).integers(-7, 8, (50, 40))
    colours = pixels(draw_network([ODD] * 10, [ODD] * 40, weights, 2))
    assert np.array_equal(np.sign(colours[..., 2] - colours[..., 0]), np.sign(weights))


@pytest.mark.parametrize(("ticks", "together"), [(1, 1), (100, 1), (1602, 3)])
def test_a_raster_loses_no_spike(ticks, together):
    spikes = np.random.default_rng(0).random((ticks, 3)) < 0.3
    marked = (pixels(draw_raster([ODD, "a", "b"], spikes, 1))[3::7] < 255).any(2)
    marked = marked[:, 1::3] if ticks <= 100 else marked
    assert np.array_equal(marked.T, spikes.reshape(-1, together, 3).any(1))


def test_spikes_that_follow_each_other_can_be_counted():
    row = (pixels(draw_raster(["a"], np.ones((16, 1), bool), 0))[3] < 255).any(1)
    assert np.count_nonzero(np.diff(row, prepend=False) & row) == 16


@pytest.mark.parametrize("rows", [3, 26, 57])
def test_each_name_stands_beside_its_row(rows):
    drawing = draw_raster([f"n{row}" for row in range(rows)], np.ones((9, rows), bool), 1)
    (image,) = parts(drawing, "image")
    top, pitch = float(image.get("y")), float(image.get("height")) / rows
    named = [(text.text, float(text.get("y"))) for text in parts(drawing, "text")][:rows]
    assert all(name == f"n{int((y - top) // pitch)}" for name, y in named)
