"""Rewrites the marked regions of Markdown pages."""

import re
from pathlib import Path

from results import InputError


def with_region(page: str, name: str, body: str) -> str | None:
    """None if the page has no such region. Each marker has a line to itself."""
    markers = list(re.finditer(rf"^<!-- (/?){re.escape(name)} -->[ \t]*$", page, re.MULTILINE))
    if not markers:
        return None
    if [marker[1] for marker in markers] != ["", "/"]:
        raise InputError(f"the page needs one <!-- {name} --> and then one <!-- /{name} -->")
    start, end = markers[0].end(), markers[1].start()
    if re.search(r"^<!-- /?[\w-]+ -->", page[start:end], re.MULTILINE):
        raise InputError(f"the page has another region's marker inside {name}")
    return f"{page[:start]}\n\n{body}\n\n{page[end:]}"


def pages_with_region(pages: dict[Path, str], name: str, body: str) -> dict[Path, str]:
    """The new text of those pages that have the region."""
    rewritten = {}
    for path, page in pages.items():
        try:
            if new_page := with_region(page, name, body):
                rewritten[path] = new_page
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return rewritten
