from typing import Any

from pydantic import ValidationError
from rest_framework import serializers

from orders.errors import list_problems
from orders.records import Address
from support.conversations.customer import MAX_MESSAGE_LENGTH


class IdentitySerializer(serializers.Serializer[Any]):
    identity = serializers.CharField(max_length=4096, help_text="A JWT signed by the shop.")


class StartSerializer(IdentitySerializer):
    identity = serializers.CharField(max_length=4096, required=False, allow_null=True)


class StartedSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    token = serializers.CharField()


class MessageSerializer(serializers.Serializer[Any]):
    client_id = serializers.UUIDField()
    text = serializers.CharField(max_length=MAX_MESSAGE_LENGTH)
    seen = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=None, allow_null=True)
    address = serializers.DictField(required=False, help_text="From the address form.")

    def validate_address(self, fields: dict[str, Any]) -> Address:
        try:
            return Address.model_validate(fields)
        except ValidationError as error:
            raise serializers.ValidationError(list_problems(error)) from error


class PhotoSerializer(serializers.Serializer[Any]):
    client_id = serializers.UUIDField()
    photo = serializers.FileField(help_text="JPEG, PNG or WebP, up to 10 MB.")


class ContactSerializer(serializers.Serializer[Any]):
    email = serializers.EmailField(max_length=254)


class RatingSerializer(serializers.Serializer[Any]):
    score = serializers.IntegerField(min_value=1, max_value=5)
    comment = serializers.CharField(max_length=1000, allow_blank=True, required=False)


class ReadSerializer(serializers.Serializer[Any]):
    seen = serializers.IntegerField(min_value=0, max_value=2**31 - 1)


class AfterSerializer(serializers.Serializer[Any]):
    after = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)


def parse(serializer: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    parsed = serializer(data=data)
    parsed.is_valid(raise_exception=True)
    return dict(parsed.validated_data)
