"""The stores. Each is a package and a Django app: see "A store" in docs/extending.md."""

# The first whose settings say that it is chosen is the shop's store.
PACKAGES = [
    "orders.stores.shopify",
    "orders.stores.mcp",
    "orders.stores.builtin",
]
