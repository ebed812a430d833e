"""Declares the MCP store, and reads its servers from the environment."""

from orders.stores.declaration import Declaration, Environment


def declare(env: Environment) -> Declaration:
    servers = {}  # an area's URL and token
    for area in ("orders", "billing", "crm"):
        for name in ("COUNTERHAND_MCP", f"COUNTERHAND_MCP_{area.upper()}"):
            if env.text(f"{name}_URL"):
                servers[area] = (env.text(f"{name}_URL"), env.text(f"{name}_TOKEN"))
    return Declaration(
        store="orders.stores.mcp.client.McpStore",
        chosen=bool(servers),
        variables=("COUNTERHAND_MCP",),
        settings={
            "MCP_SERVERS": servers,
            "MCP_EXTRA_TOOLS": env.items("COUNTERHAND_MCP_EXTRA_TOOLS"),
        },
        jobs={"support.recheck_refunds": 1800},  # a server has no way to report a failed refund
    )
