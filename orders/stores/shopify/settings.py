"""Declares the Shopify store, and reads its credentials from the environment."""

from orders.stores.declaration import Declaration, Environment


def declare(env: Environment) -> Declaration:
    shop = env.text("SHOPIFY_SHOP").lower().removeprefix("https://").rstrip("/")
    return Declaration(
        store="orders.stores.shopify.store.ShopifyStore",
        chosen=bool(shop),
        variables=("SHOPIFY",),
        settings={
            "SHOPIFY_SHOP": shop,
            "SHOPIFY_CLIENT_ID": env.text("SHOPIFY_CLIENT_ID"),
            "SHOPIFY_CLIENT_SECRET": env.text("SHOPIFY_CLIENT_SECRET"),
            "SHOPIFY_ACCESS_TOKEN": env.text("SHOPIFY_ACCESS_TOKEN"),
            "SHOPIFY_URL": env.text("SHOPIFY_BASE_URL").rstrip("/"),
        },
        jobs={"orders.sync_shopify": 5, "orders.recheck_shopify_refunds": 10},
        product_url=f"https://{shop}/products/{{id}}",
    )
