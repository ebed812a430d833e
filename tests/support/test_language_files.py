import ast
import re

from orders.order_numbers import HAN
from tests.paths import ROOT


def test_the_agents_code_holds_no_chinese_words():
    """They belong in support/agent/words/zh_Hans.toml. A range of escapes in a raw string may stay."""
    paths = sorted(ROOT.glob("support/agent/**/*.py"))
    assert paths
    assert [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in paths
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if re.search(f"[{HAN}]", node.value)
    ] == []
