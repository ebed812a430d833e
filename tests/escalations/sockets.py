"""Signs staff in to a live server, for its sockets."""

import httpx2

from tests.servers import PASSWORD


def sign_in(server, name):
    http = httpx2.Client(base_url=server.url, timeout=30)
    http.get("/admin/login/")
    form = {"username": name, "password": PASSWORD}
    http.post("/admin/login/", data=form | {"csrfmiddlewaretoken": http.cookies["csrftoken"]})
    http.headers["X-CSRFToken"] = http.cookies["csrftoken"]
    return http
