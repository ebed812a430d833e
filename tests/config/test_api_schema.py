"""Schemathesis makes requests from our own schema, valid and not, and a real server answers them.

COUNTERHAND_TEST_API_EXAMPLES=200 makes it a long run, with new requests each time.
"""

import os
import re

import hypothesis
import schemathesis
from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("COUNTERHAND_TEST_API_EXAMPLES", 0))
CHECKS = ["status_code_conformance", "content_type_conformance", "response_schema_conformance"]
OF_THE_SHOP = {"number": "1002", "tracking": "1Z"}


def test_no_request_that_the_schema_suggests_crashes_the_server(server):
    schema = schemathesis.openapi.from_url(f"{server.url}/api/schema/")
    for operation in schema.get_all_operations():
        modes = [operation.ok().as_strategy(mode) for mode in schemathesis.GenerationMode]
        try_requests(server, operation.ok().path, st.one_of(modes))
    assert "Traceback" not in server.log.read_text()


def try_requests(server, path, cases):
    checks = [getattr(schemathesis.checks, name) for name in CHECKS]
    token, known = set_the_scene(server, path)

    @hypothesis.settings(
        max_examples=EXAMPLES or 3,
        derandomize=not EXAMPLES,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],  # the server's state moves on, so nothing can shrink
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(cases, st.integers(0, 4))
    def ask(case, chance):
        if chance < 4:  # with made-up ids, nearly every request would end at a 404
            case.path_parameters |= {k: v for k, v in known.items() if k in case.path_parameters}
        response = case.call(headers={"Authorization": f"Bearer {token}"})
        assert response.status_code < 500, server.log.read_text()
        case.validate_response(response, checks=checks)

    ask()


def set_the_scene(server, path):
    """A token for the path, and the ids of things that it can act on."""
    if "/store/" in path:
        return token_of(server, "shop"), OF_THE_SHOP
    chat = server.chat()
    if re.match("/api/v1/(conversations|widget)/", path):
        return chat.token, {"conversation_id": chat.id}
    with server.api("supervisor") as staff:
        staff.post(f"/api/v1/inbox/conversations/{chat.id}/take-over/").raise_for_status()
        [case] = staff.get(f"/api/v1/escalations/?conversation={chat.id}").json()["results"]
    return token_of(server, "supervisor"), {"conversation_id": chat.id, "id": case["id"], "seq": 1}


def token_of(server, role):
    server.api(role).close()
    return server.tokens[role]
