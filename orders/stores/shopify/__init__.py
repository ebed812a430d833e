"""A live Shopify shop as the store. Begin at `store`.

Asking Shopify:    api -> connection, with the `documents` in graphql/ and the `shapes` of the answers
Reading orders:    purchases -> reading -> portions
Reading products:  products; `catalogue` keeps a copy for search
A write:           planning (with pricing and addresses) -> sending -> outcomes -> traces
Shopify calls us:  webhook, signin
For `doctor`:      checkup -> installation
"""
