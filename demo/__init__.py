"""The demo: an invented shop and its storefront. `serve` mounts none of it."""

SHOP_NAME = "Alder & Finch"
