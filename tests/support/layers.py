# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds the includes under gst/ and cuda/ that break the order of the folders."""

import graphlib
import os
import re
from pathlib import Path

# From the top down. A file may include its own layer and those below it. A new folder goes here.
LAYERS = [
    "gst/plugin.c",
    "gst/arrays",
    "gst/elements",
    "gst/doctor",
    "gst/detect",
    "gst/api",
    "gst/core",
    "gst/meta",
    "gst/memory",
    "gst/common",
    "gst/python",
    "gst/cudavision",
    "cuda/rig",
    "cuda/motion/stabilize",
    "cuda/motion/register",
    "cuda/motion/flow",
    "cuda/motion/views",
    "cuda/motion/spectra",
    "cuda/motion/periods",
    "cuda/motion/align",
    "cuda/motion/correlate",
    "cuda/motion/homography",
    "cuda/lens",
    "cuda/placement",
    "cuda/features",
    "cuda/features/match",
    "cuda/features/sift",
    "cuda/features/surf",
    "cuda/features/rank",
    "cuda/features/luma",
    "cuda/render/stitch",
    "cuda/render/array",
    "cuda/render/batch",
    "cuda/render/warp",
    "cuda/render/overlay",
    "cuda/render/redact",
    "cuda/render/deinterlace",
    "cuda/render/sample",
    "cuda/text",
    "cuda/runtime",
    "cuda/geometry",
    "cuda/common",
]
# The Python extension is a library of its own, built on the public one.
PYTHON, PUBLIC_LIBRARY = "gst/python", "gst/cudavision"
ELEMENTS, SHARED_BY_ELEMENTS = "gst/elements", "gst/elements/elements.h"
GSTREAMER = re.compile(r"<gst/|\b(gst_|Gst[A-Z]|GST_)\w*")
SUFFIXES = (".c", ".h", ".cu", ".cuh")


def read_includes(root):
    """Maps each source to the sources that it includes, all by their paths from the root."""
    paths = (path for top in ("gst", "cuda") for path in (root / top).rglob("*"))
    sources = {path.relative_to(root).as_posix() for path in paths if path.suffix in SUFFIXES}
    includes = {}
    for source in sorted(sources):
        text = (root / source).read_text()
        includes[source] = []
        for quote, name in re.findall(r'^\s*#\s*include\s*(["<])(.+?)[">]', text, re.M):
            places = [Path(source).parent / name, name] if quote == '"' else [name]
            found = [path for path in map(os.path.normpath, places) if (root / path).is_file()]
            includes[source] += found[:1]
    return includes


def layer_of(source):
    """The innermost folder of LAYERS that holds the source, or None."""
    places = (place.as_posix() for place in (Path(source), *Path(source).parents))
    return next((place for place in places if place in LAYERS), None)


def element_of(source):
    """Both gst/elements/X.c and all in gst/elements/X/ are the element X."""
    if layer_of(source) != ELEMENTS or source == SHARED_BY_ELEMENTS:
        return None
    return source.split("/")[2].split(".")[0]


def judge_include(source, target):
    """Returns what is wrong with the include, or None."""
    own, other = layer_of(source), layer_of(target)
    if other is None:
        return "which is in no layer"
    if own != other and PYTHON in (own, other) and other != PUBLIC_LIBRARY:
        return f"but {PYTHON} stands apart, and includes only {PUBLIC_LIBRARY}"
    if LAYERS.index(other) < LAYERS.index(own):
        return f"but {other} is above {own}"
    if own == ELEMENTS and element_of(target) not in (None, element_of(source)):
        return "which belongs to another element"
    return None


def module_of(source):
    """A .c file and its header count as one. A kernel file may share their name, and does not."""
    return re.sub(r"\.[ch]$", ".[ch]", source)


def find_cycles(includes):
    graph = {}
    for source, targets in includes.items():
        graph.setdefault(module_of(source), set()).update(map(module_of, targets))
    graph = {module: sorted(targets - {module}) for module, targets in graph.items()}
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield " -> ".join(cycle)
            graph[cycle[0]].remove(cycle[1])


def find_violations(root):
    includes = read_includes(root)
    for source, targets in includes.items():
        if layer_of(source) is None:
            yield f"{source} is in no layer: add its folder to LAYERS in tests/support/layers.py"
            continue
        if source.startswith("cuda/") and (word := GSTREAMER.search((root / source).read_text())):
            yield f"{source} has {word[0]}, but nothing under cuda/ may know GStreamer"
        for target in targets:
            if fault := judge_include(source, target):
                yield f"{source} includes {target}, {fault}"
    for cycle in find_cycles(includes):
        yield f"a cycle of includes: {cycle}"
