"""Refuses a request body that holds what cannot be stored."""

from typing import Any

from rest_framework import parsers
from rest_framework.exceptions import ValidationError

from audit.database.storable import require_storable


class JSONParser(parsers.JSONParser):
    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        data = super().parse(stream, media_type, parser_context)
        try:
            require_storable(data)
        except ValueError as error:
            raise ValidationError(f"{error}.") from error
        return data
