# SPDX-License-Identifier: LGPL-2.1-or-later
"""A wrong argument gives an exception that names it, and no call crashes or leaks."""

import contextlib
import gc
import re
import resource
import sys
from pathlib import Path

import numpy as np
import pytest
from array_libraries import host_sample, library, noise  # noqa: F401
from embedded import ON_CUDA, Gst, gstcudavision

# ruff: noqa: F811

IMAGE = noise(np.random.default_rng(1), (12, 16, 3))
BOXES = np.float32([[1, 2, 9, 8], [0, 0, 16, 12]])
POINTS = np.float32([[[1, 1], [9, 2], [8, 9], [2, 8]]])
SAMPLING = "interpolation border_mode border_color fit video_direction layout format lens out"
PLACEMENT = "matrix src_quad dst_quad inverse clip visible_point"
TENSOR = "dtype channels mean std"


def boxes_to_input(**arguments):
    gstcudavision.to_tensor([IMAGE] * 2, (8, 8)).boxes_to_input(**arguments)


def set_regions(**arguments):
    gstcudavision.set_regions(host_sample(IMAGE, "RGB"), **arguments)


def match(**arguments):
    features = gstcudavision.detect(IMAGE)
    gstcudavision.match(**{"a": features, "b": features} | arguments)


SMALL = {"image": IMAGE, "size": (8, 8)}
# Each function with arguments that are right, and the names of some others.
CALLS = {
    "warp": (gstcudavision.warp, SMALL, f"{SAMPLING} {PLACEMENT}"),
    "to_tensor": (
        gstcudavision.to_tensor,
        {"images": IMAGE, "size": (8, 8)},
        f"{SAMPLING} {PLACEMENT} {TENSOR}",
    ),
    "boxes": (gstcudavision.crop, SMALL | {"boxes": BOXES}, f"{SAMPLING} {TENSOR} margin template"),
    "quads": (gstcudavision.crop, SMALL | {"quads": POINTS}, ""),
    "landmarks": (gstcudavision.crop, SMALL | {"landmarks": POINTS, "template": POINTS[0]}, ""),
    "detect": (gstcudavision.detect, {"image": IMAGE}, "detector layout format max_features"),
    "match": (match, {}, "a b ratio"),
    "to_sample": (gstcudavision.to_sample, {"array": IMAGE}, "layout format framerate"),
    "set_regions": (set_regions, {"boxes": BOXES}, "labels ids landmarks"),
    "boxes_to_input": (boxes_to_input, {"boxes": BOXES, "slots": [0, 1]}, ""),
}
ODD_VALUES = [
    *(None, True, 0, -1, 9, 2**31, 2**64, 10**400, 1.5, float("nan"), float("inf"), 1j),
    *("", "wrong", "custom", "a\0b", "\udc80", b"bytes", Path("x"), object(), int, {}, {1: 2}),
    *((), [], (0, 0), (-1, 5), (1.5, 2), (2**40, 1), (1, 2, 3), [[1, 2], [3]], ([1], [2]), ["a"]),
    *([None], np.array(3), np.array(["a", "b"]), np.zeros((3, 3)), np.full((3, 3), np.nan)),
    *(np.zeros((2, 4), complex), np.zeros((2, 4), object), np.zeros((4, 2)), np.zeros((200, 2))),
    Gst.Sample.new(None, None, None, None),
    Gst.Buffer.new(),
]


def check(function, arguments, name):
    """Returns what is wrong with the outcome, if anything."""
    try:
        function(**arguments)
    except (TypeError, ValueError, IndexError) as error:
        # Where two arguments disagree, the message may name the other.
        other = {"boxes": "slots|ids|labels", "template": "landmarks", "size": "out"}.get(
            name, name
        )
        if not re.search(rf"\b({name}|{other})\b", str(error)):
            return f"{name}={arguments[name]!r:.40}: {error!r}"
    except gstcudavision.Error as error:
        if not isinstance(arguments[name], Gst.Sample):
            return f"{name}={arguments[name]!r:.40}: {error!r}"
    except Exception as error:
        return f"{name}={arguments[name]!r:.40}: {error!r}"
    return None


@pytest.mark.parametrize("call", CALLS)
def test_odd_values_are_taken_or_named(call):
    function, right, others = CALLS[call]
    names = [*right, *others.split()]
    faults = [check(function, right | {name: v}, name) for name in names for v in ODD_VALUES]
    assert not any(faults), "\n".join(filter(None, faults))


@pytest.mark.parametrize("call", sorted(CALLS.keys() - {"match"}))
def test_random_arrays_are_taken_or_named(library, call):
    function, right, others = CALLS[call]
    arrays = "image images array boxes quads landmarks template out matrix src_quad ids slots mean"
    names = [name for name in [*right, *others.split()] if name in arrays.split()]
    rng, faults = np.random.default_rng(1), []
    for name in names * 25:
        shape = rng.choice([0, 1, 2, 3, 4, 4, 8], rng.integers(5))
        dtype = rng.choice(["uint8", "float16", "float32", "float64", "int32", "int64"])
        array = library.put(np.array(rng.uniform(0, 20, shape), dtype))
        faults.append(check(function, right | {name: array}, name))
    assert not any(faults), "\n".join(filter(None, faults))


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (TypeError, "image", IMAGE.astype(np.float64)),
        (TypeError, "image", IMAGE.astype(np.int8)),
        (TypeError, "image", IMAGE.tolist()),
        (ValueError, "image", IMAGE[..., :2]),
        (ValueError, "image", IMAGE[:0]),
        (ValueError, "image", np.zeros((1, 16385), np.uint8)),
        (ValueError, "size", (16385, 1)),
        (TypeError, "size", (8.0, 8.0)),
        (TypeError, "out", np.zeros((8, 8, 3), np.float32)),
        (ValueError, "out", np.zeros((8, 9, 3), np.uint8)),
        (ValueError, "out", np.broadcast_to(np.uint8(0), (8, 8, 3))),
        (ValueError, "matrix", np.zeros((3, 3))),
        (ValueError, "src_quad", np.zeros((4, 2))),
        (ValueError, "border_mode", "mirror"),
        (ValueError, "video_direction", "custom"),
        (TypeError, "dtype", "uint8"),
    ],
)
def test_what_warp_refuses(kind, name, value):
    with pytest.raises(kind, match=name):
        gstcudavision.warp(**SMALL | {name: value})


def test_a_frame_is_written_only_in_an_edit():
    frame = gstcudavision.get_frame(gstcudavision.to_sample(IMAGE))
    with pytest.raises(ValueError, match="out is read-only"):
        gstcudavision.warp(IMAGE, out=frame)


def test_a_sample_that_is_shorter_than_its_caps():
    caps = host_sample(IMAGE, "RGB").get_caps()
    sample = Gst.Sample.new(Gst.Buffer.new_wrapped(bytes(9)), caps, None, None)
    for function in gstcudavision.warp, gstcudavision.detect:
        with pytest.raises((ValueError, gstcudavision.Error)):
            function(sample)


def test_a_warp_is_not_made_of_other_bytes():
    with pytest.raises(ValueError, match="get_warp"):
        gstcudavision.Warp(b"short")


@pytest.mark.parametrize("device", [(2, 99), (4, 0)])
def test_an_array_of_another_device(device):
    class Elsewhere:
        def __dlpack_device__(self):
            return device

        def __dlpack__(self, stream=None):
            raise BufferError("the device is not there")

    with pytest.raises((TypeError, ValueError), match="image"):
        gstcudavision.warp(Elsewhere())


def get_resident_bytes():
    gc.collect()
    # The cache of attributes keeps up to 4096 of the names that C code has looked up.
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def test_nothing_leaks(library):
    pixels = np.ones((64, 256, 4), np.uint8)
    image, boxes, out = library.put(pixels), library.put(BOXES), library.put(pixels)
    sample = host_sample(pixels, "RGBA")
    gstcudavision.set_lens(sample, "pinhole", [[99, 0, 128], [0, 99, 32], [0, 0, 1]], [0.01])
    lens = gstcudavision.get_lens(sample)

    def work():
        gstcudavision.warp(image, out=out, interpolation="nearest")
        gstcudavision.warp(sample, size=(2, 2), interpolation="nearest").__dlpack__()
        assert gstcudavision.crop(
            image, (2, 2), boxes=boxes, lens=lens, interpolation="linear"
        ).slots
        assert gstcudavision.to_tensor([image], (2, 2), interpolation="nearest").slots
        own = gstcudavision.to_sample(image)
        gstcudavision.set_regions(own, boxes, "face")
        with gstcudavision.edit(own):
            gstcudavision.get_regions(own)
        for wrong in {"matrix": np.zeros(9)}, {"out": boxes}, {"fit": "wrong"}:
            with contextlib.suppress(TypeError, ValueError):
                gstcudavision.warp(image, **wrong)

    def measure(rounds):
        for _ in range(rounds):
            work()
        resident = get_resident_bytes()
        counts = [sys.getrefcount(it) for it in (image, boxes, out, sample, lens)]
        return resident, sys.getallocatedblocks(), counts

    rounds = 100 if ON_CUDA else 300
    before, after = measure(30), measure(rounds)
    assert after[2] == before[2]
    assert after[1] - before[1] < rounds // 2
    # An allocator may keep more for a while, but a leak grows in every period.
    periods = np.diff([before[0], after[0], measure(rounds)[0]])
    assert periods.min() < rounds * pixels.nbytes // 8
