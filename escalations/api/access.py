from contextlib import suppress
from typing import Any, cast
from uuid import UUID

from django.contrib.auth.models import User
from django.db import OperationalError
from pydantic import BaseModel
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from escalations.staff import team


class StaffView(APIView):
    """Whoever may see the inbox may read. Only those who work in it may do anything else."""

    @property
    def permission(self) -> str:
        return team.VIEW if self.request.method in SAFE_METHODS else team.WORK

    @property
    def staff(self) -> User:
        return cast(User, self.request.user)

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kwargs: Any
    ) -> Response:
        """The inbox names the draft that a dialog's request came from."""
        if request.method == "POST" and response.status_code < 300:
            # The work is done, and must not look as if it had failed.
            with suppress(ValueError, OperationalError):
                team.mark_received(self.staff, UUID(request.headers.get("X-Draft", "")))
        return super().finalize_response(request, response, *args, **kwargs)


def answer(body: BaseModel, status: int = 200) -> Response:
    return Response(body.model_dump(mode="json"), status, headers={"Cache-Control": "no-store"})
