"""The GraphQL that is sent to Shopify, from the files in graphql/."""

import re
from functools import cache
from pathlib import Path

DEFINITION = re.compile(r"^(query|mutation|fragment) (\w+).*?^}", re.M | re.S)

OPERATIONS: dict[str, str] = {}
FRAGMENTS: dict[str, str] = {}
for path in sorted(Path(__file__).with_name("graphql").glob("*.graphql")):
    for found in DEFINITION.finditer(path.read_text()):
        (FRAGMENTS if found[1] == "fragment" else OPERATIONS)[found[2]] = found[0]


@cache
def document(operation: str) -> str:
    """With the fragments that it uses and no others, as GraphQL demands."""
    parts = [OPERATIONS[operation]]
    for part in parts:
        used = (FRAGMENTS[name] for name in re.findall(r"\.\.\.(\w+)", part))
        parts.extend(fragment for fragment in used if fragment not in parts)
    return "\n".join(parts)
