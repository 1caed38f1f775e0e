import re
from pathlib import Path

import pytest

import bcvjax as bcv

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "theory.md").read_text(encoding="utf-8")
MODULES = ("theory", "spectra", "discrepancy")


def test_the_map_names_real_functions_and_tests():
    table = GUIDE.split("## Every statement")[1]
    functions = re.findall(rf"`({'|'.join(MODULES)})\.(\w+)`", table)
    assert functions
    assert [name for module, name in functions if name not in getattr(bcv, module).__all__] == []
    files = [path for module in MODULES for path in (ROOT / "tests" / module).glob("*.py")]
    tests = re.findall(r"def (test_\w+)", "".join(path.read_text("utf-8") for path in files))
    assert set(re.findall(r"`(test_\w+)`", table)) - set(tests) == set()


@pytest.mark.slow
def test_the_examples_run():
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)), names)
    assert names["clusters"].k == (3, 3)
    assert names["found"].exact
