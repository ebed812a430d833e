"""Shorthands for the fields and constraints that the shop's tables share."""

from decimal import Decimal
from enum import StrEnum
from typing import Any

from django.db import models
from django.db.models import Q
from django_stubs_ext import StrOrPromise

from orders.fields import MoneyField
from orders.labels import LABELS


def money(name: StrOrPromise, **options: Any) -> MoneyField[Decimal]:
    return MoneyField(name, **options)


def one_of(name: StrOrPromise, kind: type[StrEnum], **options: Any) -> "models.CharField[str, str]":
    choices = [(member.value, LABELS[member]) for member in kind]
    return models.CharField(name, max_length=20, choices=choices, **options)


def check(name: str, **condition: Any) -> models.CheckConstraint:
    return models.CheckConstraint(name=name, condition=Q(**condition))
