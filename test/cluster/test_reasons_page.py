"""docs/reasons.md against model/reason.cpp."""

import os
import re

from support import REPOSITORY

TEXT = r'\s*"([^"]*)"'


def test_the_reasons_page_has_every_reason_and_its_fix():
    """SNUG_UPDATE_DOCS=1 rewrites the table."""
    source = (REPOSITORY / "model/reason.cpp").read_text().partition("\n});")[0]
    rows = re.findall(rf"\{{Reason::\w+,{TEXT},{TEXT},{TEXT}\}}", re.sub(r'"\n\s*"', "", source))
    assert len(rows) == source.count("{Reason::") > 0
    rows.sort(key=lambda row: row[0].lower())
    table = "".join(f"| `{name}` | {meaning} | {fix or 'None needed.'} |\n" for name, meaning, fix in rows)

    page = REPOSITORY / "docs/reasons.md"
    wanted = "".join(page.read_text().partition("| Reason | Meaning | Fix |\n|---|---|---|\n")[:2]) + table
    if os.environ.get("SNUG_UPDATE_DOCS"):
        page.write_text(wanted)
    assert page.read_text() == wanted
