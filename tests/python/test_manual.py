"""The examples of docs/python.md run, in order."""

import re
from pathlib import Path


def test_examples():
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.S)
    assert len(blocks) >= 3
    names = {}
    for block in blocks:
        exec(block, names)
    assert len(names["ranking"].ranked) == 3
