"""Rewrites the marked regions of a Markdown page."""

import re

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
