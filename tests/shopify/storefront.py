"""Renders the theme's snippet as Shopify would."""

import hmac

import liquid

themes = liquid.Environment()
themes.add_filter(
    "hmac_sha256", lambda text, key: hmac.digest(key.encode(), text.encode(), "sha256").hex()
)


def render(snippet, customer=None):
    return themes.from_string(snippet).render(customer=customer and {"id": customer})
