# SPDX-License-Identifier: LGPL-2.1-or-later
"""Includes run down the order of the folders, never between elements, and never in a cycle."""

import pytest
from layers import find_violations, read_includes
from pipeline import ROOT


def violations_in(root, tree):
    """`tree` maps each file to what it includes. Files that are only included are made empty."""
    for name in {*tree, *(target for targets in tree.values() for target in targets)}:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f'#include "{other}"\n' for other in tree.get(name, [])))
    return list(find_violations(root))


def test_the_project():
    assert "gst/elements/elements.h" in read_includes(ROOT)["gst/plugin.c"]
    violations = list(find_violations(ROOT))
    assert not violations, "\n".join(violations)


def test_a_correct_tree(tmp_path):
    tree = {
        "gst/plugin.c": ["gst/elements/elements.h"],
        "gst/elements/log.c": ["gst/elements/elements.h", "gst/elements/log.h", "gst/core/a.h"],
        "gst/elements/warp/a.c": ["gst/elements/warp/b.h", "cuda/render/warp/warp.h"],
        "gst/core/a.c": ["gst/core/a.h", "gst/core/b.h", "gst/cudavision/table.h"],
        "gst/python/native/a.c": ["gst/python/native/a.h", "gst/cudavision/cudavision.h"],
        "cuda/render/warp/warp.cu": ["cuda/render/warp/tile.cuh"],
        "cuda/render/warp/tile.cuh": ["cuda/render/warp/warp.h"],
    }
    assert violations_in(tmp_path, tree) == []


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("gst/memory/a.c", "gst/core/b.h", "gst/core is above gst/memory"),
        ("cuda/features/match/a.cu", "cuda/features/b.h", "features is above cuda/features/match"),
        ("cuda/rig/a.c", "gst/cudavision/b.h", "gst/cudavision is above cuda/rig"),
        ("gst/python/a.c", "cuda/common/b.h", "stands apart"),
        ("gst/core/a.c", "gst/python/b.h", "stands apart"),
        ("gst/core/a.c", "tests/b.h", "in no layer"),
        ("gst/elements/log.c", "gst/elements/surf.h", "another element"),
        ("gst/elements/log.c", "gst/elements/warp/b.h", "another element"),
        ("gst/elements/lens/a.c", "gst/elements/warp/b.h", "another element"),
        ("gst/elements/elements.h", "gst/elements/warp/b.h", "another element"),
    ],
)
def test_a_wrong_include(tmp_path, source, target, words):
    (violation,) = violations_in(tmp_path, {source: [target]})
    assert violation.startswith(f"{source} includes {target}")
    assert words in violation


@pytest.mark.parametrize("line", ['#include "../core/b.h"', "#  include <gst/core/b.h>"])
def test_other_ways_to_write_an_include(tmp_path, line):
    assert violations_in(tmp_path, {"gst/core/b.h": [], "gst/meta/a.c": []}) == []
    (tmp_path / "gst/meta/a.c").write_text(line)
    (violation,) = find_violations(tmp_path)
    assert "gst/core is above gst/meta" in violation


@pytest.mark.parametrize("source", ["cuda/new/a.c", "gst/loose.c"])
def test_a_file_outside_the_order(tmp_path, source):
    (violation,) = violations_in(tmp_path, {source: []})
    assert violation.startswith(f"{source} is in no layer: add its folder to LAYERS")


@pytest.mark.parametrize("line", ["#include <gst/gst.h>", "GstBuffer *a;", "int a = GST_SECOND;"])
def test_gstreamer_in_the_library(tmp_path, line):
    assert violations_in(tmp_path, {"cuda/rig/a.c": []}) == []
    (tmp_path / "cuda/rig/a.c").write_text(line)
    (violation,) = find_violations(tmp_path)
    assert "nothing under cuda/ may know GStreamer" in violation


@pytest.mark.parametrize("names", ["ab", "abc"])
def test_a_cycle_through_sources_and_their_headers(tmp_path, names):
    pairs = list(zip(names, names[1:] + names[0], strict=True))
    (violation,) = violations_in(
        tmp_path, {f"gst/core/{a}.c": [f"gst/core/{b}.h"] for a, b in pairs}
    )
    for a, b in pairs:
        assert f"gst/core/{a}.[ch] -> gst/core/{b}.[ch]" in violation
