"""Rewrites the marked regions of Markdown pages."""

import re
from pathlib import Path

from results import InputError


def find_region(path: Path, page: str, name: str) -> slice | None:
    """What lies between its markers, each of which has a line to itself."""
    markers = list(re.finditer(rf"^<!-- (/?){re.escape(name)} -->[ \t]*$", page, re.MULTILINE))
    if not markers:
        return None
    if [marker[1] for marker in markers] != ["", "/"]:
        raise InputError(f"{path} needs one <!-- {name} --> and then one <!-- /{name} -->")
    region = slice(markers[0].end(), markers[1].start())
    if re.search(r"^<!-- /?[\w-]+ -->", page[region], re.MULTILINE):
        raise InputError(f"{path} has another region's marker inside {name}")
    return region


def body_of(pages: dict[Path, str], name: str) -> str:
    """In the first page that has the region. Empty if none has."""
    for path, page in pages.items():
        if region := find_region(path, page, name):
            return page[region]
    return ""


def pages_with_region(pages: dict[Path, str], name: str, body: str) -> dict[Path, str]:
    """The new text of those pages that have the region."""
    return {
        path: f"{page[: region.start]}\n\n{body}\n\n{page[region.stop :]}"
        for path, page in pages.items()
        if (region := find_region(path, page, name))
    }
