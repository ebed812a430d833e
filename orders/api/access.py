from typing import TYPE_CHECKING

from rest_framework.permissions import BasePermission
from rest_framework.request import Request

if TYPE_CHECKING:
    from rest_framework.views import APIView


class HasPermission(BasePermission):
    """The API's default. A view names the `permission` that it needs, or nobody gets in."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        needed = getattr(view, "permission", None)
        return needed is not None and request.user.has_perm(needed)
