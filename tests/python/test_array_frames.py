# SPDX-License-Identifier: LGPL-2.1-or-later
"""Arrays into pipelines and out of them: to_sample(), edit(), get_batch() and the regions."""

import copy
import gc
import pickle

import numpy as np
import pytest
from array_libraries import (
    Pipe,
    assert_same,
    host_sample,
    library,  # noqa: F401
    noise,
    read,
    run_batch,
    run_crop,
    through,
    whole,
)
from embedded import ON_CUDA, Gst, gstcudavision
from pipeline import DATA

# ruff: noqa: F811

PIXELS = noise(np.random.default_rng(1), (48, 64, 3))
BOXES = [[1, 2, 30, 40], [10, 20, 50, 44]]
MASK = np.s_[8:24, 16:40]
DOWNLOAD = "cudavisiondownload ! video/x-raw"
DECODER = f'filesrc location="{DATA / "pattern.h264"}" ! h264parse ! nvh264dec !'


def has_nvcodec(name):
    factory = Gst.ElementFactory.find(name)
    return ON_CUDA and factory and factory.get_plugin_name() == "nvcodec"


needs_decoder = pytest.mark.skipif(
    not has_nvcodec("nvh264dec") or not Gst.ElementFactory.find("h264parse"),
    reason="there is no nvh264dec",
)


def to_bytes(sample):
    buffer = sample.get_buffer()
    return np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8)


def add_probe(pipe, function):
    """Probes the element named "probed". Returns a list for the results and the exceptions."""
    outcomes = []

    def probe(_, info):
        try:
            outcomes.append(function(info))
        except Exception as error:
            outcomes.append(error)
        return Gst.PadProbeReturn.OK

    pad = pipe.pipeline.get_by_name("probed").get_static_pad("sink")
    pad.add_probe(Gst.PadProbeType.BUFFER, probe)
    return outcomes


def draw_mask(library, plane):
    """On a GPU, the write is still waiting on a stream of its own when this returns."""
    if not hasattr(library, "take"):
        shape = plane.shape[2:]
        offset = 8 * plane.strides[0] + 16 * plane.strides[1]
        part = plane._array.view(offset, "uint8", (16, 24, *shape), plane.strides)
        white = library.put(np.full((1, 1, *shape), 255, np.uint8))
        gstcudavision.warp(white, out=gstcudavision.DeviceArray(part), border_mode="replicate")
        return
    with library.side_stream():
        tensor = library.take(plane)
        if ON_CUDA:
            library.delay()
        tensor[MASK] = 255


@pytest.mark.parametrize(
    ("form", "shape", "view"),
    [
        ("RGB", (9, 12, 3), whole),
        ("BGRA", (9, 13, 4), lambda array: array[1:, 1:]),
        ("GRAY8", (9, 24), lambda array: array[:, ::2]),
        ("GRAY16_LE", (9, 13), lambda array: array[:, 1:]),
        ("RGBP", (3, 9, 12), lambda array: array[:, 1:]),
    ],
)
def test_to_sample_feeds_an_appsrc(library, form, shape, view):
    base = noise(np.random.default_rng(1), shape, "uint16" if "16" in form else "uint8")
    layout = "chw" if form == "RGBP" else "hwc"
    sample = gstcudavision.to_sample(library.put(base, view), format=form, layout=layout)
    gc.collect()
    library.put(0 * base)  # This would reuse memory that the sample does not hold.
    caps = f"video/x-raw,format={form}"
    found = through(f"cudawarpperspective ! cudavisiondownload ! {caps}", sample)
    assert to_bytes(found).tobytes() == view(base).tobytes()


def test_a_sample_shares_its_array_and_never_changes_it(library):
    image = library.put(PIXELS)
    sample = gstcudavision.to_sample(image)
    if image.__dlpack_device__()[0] != 1:
        pointer = image.__cuda_array_interface__["data"][0]
        assert gstcudavision.get_frame(sample).pointer == pointer
    with gstcudavision.edit(sample) as (plane,):
        draw_mask(library, plane)
    assert (read(gstcudavision.get_frame(sample))[MASK] == 255).all()
    assert_same(library.get(image), PIXELS)


def test_a_mask_is_in_every_frame_of_its_branch_alone(library):
    def hide(info):
        with gstcudavision.edit(info) as (plane,):
            draw_mask(library, plane)

    other = Pipe.SINK.replace("name=sink", "name=other")
    elements = (
        f"cudavisionupload ! {gstcudavision.DEVICE_CAPS} ! tee name=t ! queue"
        f" ! {gstcudavision.DEVICE_CAPS} ! {other} t. ! queue ! identity name=probed ! {DOWNLOAD}"
    )
    with Pipe(elements) as pipe:
        outcomes = add_probe(pipe, hide)
        for number in range(10):
            pixels = PIXELS // 2 + np.uint8(number)
            pipe.push(host_sample(pixels, "RGB"))
            masked, untouched = pipe.pull(), pipe.pull("other")
            assert outcomes.pop() is None
            assert_same(read(gstcudavision.get_frame(untouched)), pixels)
            pixels[MASK] = 255
            assert_same(to_bytes(masked), pixels.ravel())


def test_planes_of_a_probe_outlive_it():
    pixels = noise(np.random.default_rng(1), (72, 64))
    with Pipe(f"cudavisionupload ! identity name=probed ! {gstcudavision.DEVICE_CAPS}") as pipe:
        outcomes = add_probe(pipe, gstcudavision.get_planes)
        for frame in pixels, 0 * pixels, 0 * pixels:
            pipe.push(host_sample(frame, "NV12", (64, 48)))
            pipe.pull()
    luma, chroma = map(read, outcomes[0])
    assert_same(luma, pixels[:48])
    assert_same(chroma, pixels[48:].reshape(24, 32, 2))


def decode(elements, function=None):
    """Returns the first frames, and what a probe has returned."""
    with Pipe(elements, DECODER, Gst.State.NULL) as pipe:
        outcomes = add_probe(pipe, function) if function else []
        pipe.pipeline.set_state(Gst.State.PLAYING)
        return [pipe.pull() for _ in range(3)], outcomes


def get_luma(sample):
    return read(gstcudavision.get_planes(sample)[0])


@needs_decoder
def test_planes_of_a_decoder():
    memory = "video/x-raw(memory:CUDAMemory)"
    expected, _ = decode(f"video/x-raw ! cudavisionupload ! {gstcudavision.DEVICE_CAPS}")
    samples, probed = decode(f"{memory} ! identity name=probed", gstcudavision.get_planes)
    for sample, planes, wanted in zip(samples, probed, expected, strict=False):
        for found in gstcudavision.get_planes(sample), planes:
            for plane, other in zip(found, gstcudavision.get_planes(wanted), strict=True):
                assert_same(read(plane), read(other))
        assert_same(read(gstcudavision.warp(sample)), read(gstcudavision.warp(wanted)))


@needs_decoder
def test_a_mask_on_a_decoder_s_frame(library):
    def hide(info):
        with gstcudavision.edit(info) as (luma, _):
            draw_mask(library, luma)

    upload = f"cudavisionupload ! {gstcudavision.DEVICE_CAPS}"
    expected, _ = decode(f"video/x-raw ! {upload}")
    memory = "video/x-raw(memory:CUDAMemory)"
    samples, outcomes = decode(
        f"{memory} ! identity name=probed ! cudadownload ! video/x-raw ! {upload}", hide
    )
    assert outcomes[:3] == [None] * 3
    for sample, wanted in zip(samples, expected, strict=True):
        luma = get_luma(wanted)
        luma[MASK] = 255
        assert_same(get_luma(sample), luma)


@pytest.mark.skipif(not has_nvcodec("cudaupload"), reason="nvcodec has no cudaupload")
def test_a_mask_on_a_frame_of_nvcodec(library):
    def hide(info):
        before = read(gstcudavision.get_planes(info)[0])
        with gstcudavision.edit(info) as (luma, _):
            draw_mask(library, luma)
        return before

    pixels = noise(np.random.default_rng(1), (72, 64))
    elements = "cudaupload ! video/x-raw(memory:CUDAMemory) ! identity name=probed ! cudadownload"
    with Pipe(f"{elements} ! video/x-raw") as pipe:
        outcomes = add_probe(pipe, hide)
        pipe.push(host_sample(pixels, "NV12", (64, 48)))
        sample = pipe.pull()
    assert_same(outcomes[0], pixels[:48])
    pixels[MASK] = 255
    uploaded = through(f"cudavisionupload ! {gstcudavision.DEVICE_CAPS}", sample)
    assert_same(get_luma(uploaded), pixels[:48])


def test_slots_of_a_batch():
    frames = PIXELS, PIXELS[:24, :16]
    samples = [host_sample(frame, "RGB") for frame in frames]
    batch = run_batch(samples, (32, 32), {"keep_frames": "true", "batch_size": 3})
    assert (batch.count, batch.tensor.shape) == (2, (3, 3, 32, 32))
    assert [(slot.pad, slot.pts, slot.region) for slot in batch.slots] == [
        (0, 0, None),
        (1, 0, None),
    ]
    for slot, frame in zip(batch.slots, frames, strict=True):
        assert_same(read(gstcudavision.get_frame(slot.sample)), frame)
        assert copy.copy(slot).sample is copy.deepcopy(slot).sample is slot.sample
        assert pickle.loads(pickle.dumps(slot)).sample is None
    assert run_batch(samples, (32, 32), {}).slots[0].sample is None

    moved = batch.boxes_to_input([[0, 0, 32, 32], [16, 16, 32, 32], [0, 0, 16, 8]], [1, 0, 1])
    np.testing.assert_allclose(moved, [[0, 0, 16, 24], [32, 24, 64, 48], [0, 0, 8, 6]], atol=1e-6)
    for slot in -1, 2:
        with pytest.raises(IndexError, match="slots"):
            batch.boxes_to_input([[0, 0, 1, 1]], [slot])
    with pytest.raises(gstcudavision.MissingMetaError):
        gstcudavision.get_batch(samples[0])


def test_regions_come_back_and_reach_the_slots(library):
    sample, points = host_sample(PIXELS, "RGB"), np.float32(BOXES).reshape(2, 2, 2) + 0.25
    assert len(gstcudavision.get_regions(sample)) == 0
    gstcudavision.set_regions(sample, [[0, 0, 9, 9]] * 3)
    boxes, ids = library.put(np.float32(BOXES)), library.put(np.array([7, 3]))
    gstcudavision.set_regions(sample, boxes, ["face", None], ids, library.put(points))

    regions = gstcudavision.get_regions(sample)
    assert (regions.boxes.tolist(), regions.ids.tolist()) == (BOXES, [7, 3])
    assert regions.labels == ["face", None]
    np.testing.assert_allclose(regions.landmarks, points)
    batch = run_crop(sample, (8, 8), 2, {})
    found = [(slot.region, slot.label, slot.id) for slot in batch.slots]
    assert found == [(0, "face", 7), (1, None, 3)]
    corners = library.put(np.float32([[0, 0, 8, 8]] * 2))
    moved = batch.boxes_to_input(corners, library.put(np.arange(2)))
    np.testing.assert_allclose(moved, BOXES, atol=1e-4)

    gstcudavision.set_regions(sample, [])
    assert len(gstcudavision.get_regions(sample)) == 0
