"""The examples in docs/matching.md are true."""

import re

import pytest
from command import ROOT, table

PAGE = (ROOT / "docs" / "matching.md").read_text()
EXAMPLES = [
    [re.findall("`(.*?)`", cell) for cell in line.split("|")[1:5]] for line in re.findall(r"^\| `-.*", PAGE, re.M)
]


@pytest.mark.parametrize("options, keywords, rows, matches", EXAMPLES)
def test_each_option_gives_what_is_shown(options, keywords, rows, matches):
    listed = [word for keyword in keywords for word in ("-e", keyword)]
    assert [event["match"] for event in table("find", *options[0].split(), *listed, stdin=rows[0])] == matches
