"""Fills in the admin's forms as a browser would, from what the page holds."""

from html.parser import HTMLParser

from django.contrib.auth.models import User
from django.test import Client

from escalations.staff.roles import ensure_account
from tests.servers import PASSWORD


def sign_in(role, name=None):
    """A browser that checks CSRF tokens."""
    browser, name = Client(enforce_csrf_checks=True, headers={"Accept": "text/html"}), name or role
    owner = role == "owner"
    browser.force_login(
        User.objects.create_superuser(name, password=PASSWORD)
        if owner
        else ensure_account(name, role)
    )
    return browser


class Page(HTMLParser):
    """An open page. Of several forms, it takes the largest that holds the field `having`."""

    def __init__(self, browser, path, having="csrfmiddlewaretoken", response=None):
        super().__init__()
        self.browser, self.having, self.forms, self.open = browser, having, [{}], None
        self.response = response or browser.get(path, follow=True)
        self.path = self.response.wsgi_request.get_full_path()
        self.text = self.response.text
        self.feed(self.text)

    @property
    def values(self):
        return max((form for form in self.forms if self.having in form), key=len)

    def send(self, path=None, **typed):
        """Submit it, and return the page that follows. None unticks a box."""
        data = {name: value for name, value in (self.values | typed).items() if value is not None}
        response = self.browser.post(path or self.path, data, follow=True)
        return Page(self.browser, None, self.having, response)

    def handle_starttag(self, tag, attrs):
        attrs, form = dict(attrs), self.forms[-1]
        name = attrs.get("name")
        if tag == "form":
            self.forms.append({})
        elif tag in ("select", "textarea"):
            self.open = (tag, name)
        elif tag == "option" and "selected" in attrs:
            form.setdefault(self.open[1], []).append(attrs["value"])
        elif tag == "input" and name and "disabled" not in attrs and "__prefix__" not in name:
            if attrs.get("type") not in ("checkbox", "radio"):
                form[name] = attrs.get("value") or ""
            elif "checked" in attrs:
                form.setdefault(name, []).append(attrs.get("value", "on"))

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.forms[-1][self.open[1]] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None
