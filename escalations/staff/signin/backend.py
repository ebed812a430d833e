from typing import Any

from axes.backends import AxesStandaloneBackend
from django.contrib.auth.backends import ModelBackend


class Backend(AxesStandaloneBackend, ModelBackend):
    """Both in one, because Django's `login` and `with_perm` refuse to choose between two."""

    def authenticate(self, request: Any, *args: Any, **credentials: Any) -> Any:
        AxesStandaloneBackend.authenticate(self, request, *args, **credentials)  # raises if locked
        return ModelBackend.authenticate(self, request, *args, **credentials)
