"""The content security policy: a page runs only this server's own scripts."""

from csp.constants import SELF, UNSAFE_EVAL, UNSAFE_INLINE
from csp.middleware import CSPMiddleware, PolicyParts
from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

# Unfold's Alpine.js evaluates attributes, and its templates have inline styles. Inline scripts stay out.
UNFOLD_PAGES = ("/admin/", "/setup/")
UNFOLD_NEEDS = {"script-src": [UNSAFE_EVAL], "style-src": [UNSAFE_INLINE]}
# These draw product cards, whose pictures are on the shop's own hosts.
CARD_PAGES = ("/admin/inbox/", "/chat/")


class ContentPolicy(CSPMiddleware):
    def get_policy_parts(
        self, request: HttpRequest, response: HttpResponseBase, report_only: bool = False
    ) -> PolicyParts:
        parts = super().get_policy_parts(request, response, report_only)
        if request.path_info.startswith(UNFOLD_PAGES) and not report_only:
            parts.update = UNFOLD_NEEDS
        if request.path_info.startswith(CARD_PAGES) or settings.DEMO:
            parts.update = (parts.update or {}) | {
                "img-src": ["https:", settings.PUBLIC_URL or SELF]
            }
        return parts
