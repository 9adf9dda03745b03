"""The manual's examples, and the stub of the native module."""

import ast
import inspect
import re
from pathlib import Path

from millrace import _native

PACKAGE = Path(__file__).parents[1]


def test_the_examples_run_in_turn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual, names = (PACKAGE.parents[1] / "docs" / "python.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert names["search"].best_score_ > 0.9 and (names["classes"] == names["y"]).mean() > 0.85


def test_the_stub_has_the_native_modules_names_and_parameters():
    def signatures(body, owner):
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from signatures(node.body, getattr(owner, node.name))
            elif isinstance(node, ast.FunctionDef) and not node.name.startswith("__"):
                yield [own.arg for own in node.args.args], list(inspect.signature(getattr(owner, node.name)).parameters)

    stub = ast.parse((PACKAGE / "millrace" / "_native.pyi").read_text()).body
    assert {node.name for node in stub if hasattr(node, "name")} | {"__version__"} == set(_native.__all__)
    for declared, actual in signatures(stub, _native):
        assert declared == actual
