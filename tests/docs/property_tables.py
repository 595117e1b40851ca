#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Rewrites the property tables of docs/elements.md from the plugin in GST_PLUGIN_PATH.

A table lies between `<!-- properties of TYPE -->` and `<!-- end -->`, and lists the properties that
this GObject type itself declares. So a base class has one table for all its elements, and what
GStreamer's own classes declare, which differs between its versions, is left out.
"""

import re
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

PAGE = Path(__file__).resolve().parents[2] / "docs" / "elements.md"
REGION = re.compile(r"(<!-- properties of (\w+) -->\n).*?(<!-- end -->)", re.S)
OUR_PREFIX = "GstCudaVision"
# A build may lack this type. Its table then stays as it is.
OPTIONAL_TYPE = "GstCudaVisionSurf"
# The 16 coordinates of the warp's quads share one row.
COORDINATE = re.compile(r"(src|dst)-(top|bottom)-(left|right)-[xy]")
FIRST_COORDINATE, LAST_COORDINATE = "src-top-left-x", "dst-bottom-left-y"
# A bound beyond this is only that of the number's type.
LARGEST_BOUND = 1e8
CLOCK_TIME_NONE = 2**64 - 1


def format_default(spec: Any) -> str:
    value = spec.default_value
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        return f"`{value.value_nick}`"
    if value is None:
        return "unset"
    if value == CLOCK_TIME_NONE:
        return "-1"
    if spec.name.endswith("color"):
        return f"`{value:#010x}`"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def format_values(spec: Any) -> str:
    """An enum's values or a number's range, as a sentence. It is empty for other properties."""
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        values = [value for _, value in sorted(spec.enum_class.__enum_values__.items())]
        if not spec.value_type.name.startswith(OUR_PREFIX):
            return ", ".join(f"`{value.value_nick}`" for value in values)
        return "".join(f"<br>`{value.value_nick}`: {value.value_name}" for value in values)
    low, high = getattr(spec, "minimum", 0), getattr(spec, "maximum", float("inf"))
    if high < LARGEST_BOUND:
        return f"From {low:g} to {high:g}"
    return f"At least {low:g}" if low > 0 else ""


def format_row(spec: Any) -> tuple[str, str, str]:
    name = f"`{spec.name}`" + (f" to `{LAST_COORDINATE}`" if spec.name == FIRST_COORDINATE else "")
    meaning = ". ".join(filter(None, [spec.blurb, format_values(spec)]))
    return name, format_default(spec), meaning.replace(". <br>", "<br>").replace("|", r"\|")


def read_properties() -> dict[str, list[Any]]:
    """The properties of the plugin's elements and pads, by the name of the declaring type."""
    Gst.init([])
    factories = Gst.Registry.get().get_feature_list_by_plugin("cudavision")
    if not factories:
        raise SystemExit("GStreamer does not find cudavision. Set GST_PLUGIN_PATH to build/gst.")

    properties: dict[str, list[Any]] = {}
    for factory in factories:
        element = factory.create(None)
        requested = [
            element.request_pad(template, None, None)
            for template in element.get_pad_template_list()
            if template.presence == Gst.PadPresence.REQUEST
        ]
        for owner in [element, *requested]:
            specs = owner.list_properties()
            for name in {spec.owner_type.name for spec in specs}:
                declared = [spec for spec in specs if spec.owner_type.name == name]
                # A subclass hides those that it gives another default.
                if name.startswith(OUR_PREFIX) and len(declared) > len(properties.get(name, [])):
                    properties[name] = declared
    return properties


def renew(page: str) -> str:
    """Returns the page with current tables. A row that an earlier table has becomes a link."""
    properties = read_properties()
    marked = {match[2] for match in REGION.finditer(page)}
    if unmatched := (marked ^ set(properties)) - ({OPTIONAL_TYPE} & marked):
        raise SystemExit(f"{PAGE.name} lacks a table for, or has a stale one of: {unmatched}")
    headings: dict[tuple[str, str, str], str] = {}

    def format_table(region: re.Match[str]) -> str:
        if region[2] not in properties:
            return region[0]
        heading = re.findall(r"^##+ (.*)", page[: region.start()], re.M)[-1]
        lines = ["| property | default | meaning |", "|---|---|---|"]
        for spec in properties[region[2]]:
            if COORDINATE.fullmatch(spec.name) and spec.name != FIRST_COORDINATE:
                continue
            name, default, meaning = row = format_row(spec)
            if row in headings:
                meaning = f"As in [{headings[row]}](#{headings[row].lower().replace(' ', '-')})"
            elif region[2] != OPTIONAL_TYPE:
                headings[row] = heading
            lines.append(f"| {name} | {default} | {meaning} |")
        return region[1] + "\n".join(lines) + "\n" + region[3]

    return REGION.sub(format_table, page)


if __name__ == "__main__":
    PAGE.write_text(renew(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
