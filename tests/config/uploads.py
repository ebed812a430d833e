"""The admin's upload page."""

from django.test import Client

from escalations.staff.roles import ensure_account

ADD = "/admin/uploads/upload/add/"


def signed_in(role, name=None):
    client = Client()
    client.force_login(ensure_account(name or role, role))
    return client
