"""Runs the sample `inspect`, given as the argument, and checks what TensorBoard makes of its log."""

import io
import math
import subprocess
import sys
import tempfile

import numpy as np
from PIL import Image
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator
from tensorboard.util.tensor_util import make_ndarray

STEPS = 40
PARAMETER_SIZES = {"hidden.weight": 128, "hidden.bias": 64, "head.weight": 64, "head.bias": 1}


def check_events(folder: str, final_loss: float) -> None:
    events = event_accumulator.EventAccumulator(
        folder, event_accumulator.STORE_EVERYTHING_SIZE_GUIDANCE
    ).Reload()
    losses = events.Scalars("train/loss")
    assert [loss.step for loss in losses] == list(range(1, STEPS + 1))
    assert losses[-1].value < losses[0].value
    assert math.isclose(events.Scalars("final/loss")[0].value, final_loss, rel_tol=1e-5)

    for name, size in PARAMETER_SIZES.items():
        histogram = events.Histograms(f"parameters/{name}")[0].histogram_value
        assert histogram.num == sum(histogram.bucket) == size
        assert histogram.min <= histogram.sum / size <= histogram.max == histogram.bucket_limit[-1]

    # The lower half shows the surface that the sample fits.
    image = events.Images("surface")[0]
    pixels = np.asarray(Image.open(io.BytesIO(image.encoded_image_string)))
    assert pixels.shape == (image.height, image.width) == (64, 32)
    axis = np.linspace(-2, 2, 32)
    assert np.abs(pixels[32:] - 255 * (np.outer(np.sin(axis), np.cos(axis)) + 1) / 2).max() < 0.51


def check_dashboards(folder: str) -> None:
    """The server's reader converts each event for the dashboard that will show it."""
    events = plugin_event_accumulator.EventAccumulator(folder).Reload()
    for dashboard, tag in ("scalars", "train/loss"), ("images", "surface"):
        assert tag in events.PluginTagToContent(dashboard)
    for name, size in PARAMETER_SIZES.items():
        assert f"parameters/{name}" in events.PluginTagToContent("histograms")
        assert make_ndarray(events.Tensors(f"parameters/{name}")[0].tensor_proto)[:, 2].sum() == size


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output([sys.argv[1], "--steps", str(STEPS), "--log", folder], text=True)
        check_events(folder, final_loss=float(output.split()[-1]))
        check_dashboards(folder)
    print(f"TensorBoard read {STEPS + 1} scalars, {len(PARAMETER_SIZES)} histograms and an image")


if __name__ == "__main__":
    main()
