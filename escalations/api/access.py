from typing import cast

from django.contrib.auth.models import User
from pydantic import BaseModel
from rest_framework.permissions import SAFE_METHODS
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


def answer(body: BaseModel, status: int = 200) -> Response:
    return Response(body.model_dump(mode="json"), status, headers={"Cache-Control": "no-store"})
