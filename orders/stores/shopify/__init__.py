"""A live Shopify shop as the store. Begin at `store`.

Asking Shopify:    api -> connection, with the `documents` in graphql/ and the `shapes` of the answers
Reading orders:    purchases -> records -> portions
Reading products:  products; `catalogue` keeps a copy for search
A write:           plans (with prices and addresses) -> mutations -> outcomes -> receipts
Shopify calls us:  webhook, signin
For `doctor`:      checks -> installation
"""
