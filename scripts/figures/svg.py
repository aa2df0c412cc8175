"""Shortens matplotlib's SVG, with no change to the picture."""

import re
from collections import Counter


def shorten_tag(tag: re.Match[str]) -> str:
    """A hundredth of a point cannot be seen."""
    short = re.sub(r"(\d\.\d\d)\d+", r"\1", tag[0])
    short = re.sub(r' transform="rotate\(-?0 [^)]*\)"', "", short)
    short = re.sub(r'^<g id="[^"]*"', "<g", short)
    return re.sub(r"\s+", " ", short).replace(": ", ":").replace("; ", ";")


def compact(svg: str) -> str:
    svg = svg[svg.index("<svg") :]
    svg = re.sub(r"<metadata>.*?</metadata>", "", svg, flags=re.DOTALL)
    svg = re.sub(r"<[^>]*>", shorten_tag, re.sub(r">\s*\n\s*<", "><", svg))
    # Groups with no attributes only name things. The innermost go first.
    plain_group = re.compile(r"<g/>|<g>((?:(?!</?g[ >/]).)*)</g>", re.DOTALL)
    while plain_group.search(svg):
        svg = plain_group.sub(lambda group: group[1] or "", svg)
    in_tag = r' style="([^"<>]*)"(?=[^<>]*>)'
    styles = [style for style, _ in Counter(re.findall(in_tag, svg)).most_common()]
    svg = re.sub(in_tag, lambda style: f' class="s{styles.index(style[1])}"', svg)
    rules = "".join(f".s{place}{{{style}}}" for place, style in enumerate(styles))
    return svg.replace("</style>", rules + "</style>", 1)
