"""Writes a request to the Messages API out as text for another model: all of it, and nothing else."""

import hashlib
import json


def render(id, request, shown):
    """`shown` holds the names of the repeated parts that this reader has had, and gains any new."""

    def once(kind, text):
        name = f"{kind} {hashlib.sha256(text.encode()).hexdigest()[:6]}"
        if name in shown:
            return f"--- {name}: as printed before"
        shown.add(name)
        return f"--- {name}\n{text}"

    options = {k: v for k, v in request.items() if k not in ("system", "tools", "messages")}
    parts = [f"======== REQUEST {id}", once("OPTIONS", _json(options))]
    parts += [once("SYSTEM", text) for text in _texts(request.get("system", []))]
    if request.get("tools"):
        parts.append(once("TOOLS", "\n".join(map(_json, request["tools"]))))
    for message in request["messages"]:
        parts += [f"--- {message['role'].upper()}", *_texts(message["content"])]
    return "\n".join([*parts, f"======== END OF {id}", ""])


def _texts(content):
    return [content] if isinstance(content, str) else [_block(block) for block in content]


def _block(block):
    """A cache marker is left out, because a model never sees one."""
    rest = {name: value for name, value in block.items() if name != "cache_control"}
    if rest.keys() == {"type", "text"}:
        return rest["text"]
    if rest["type"] == "tool_result":
        content = rest.pop("content", [])
        return "\n".join([_json(rest), *_texts(content)])
    return _json(rest)


def _json(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
