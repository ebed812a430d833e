"""Clicks that a person makes and Playwright does not."""

import time


def click_twice_on_a_slow_line(button):
    """The first request reaches the server, and the second click comes before its answer."""

    def answer_late(route):
        answer = route.fetch(max_redirects=0) if route.request.method == "POST" else None
        time.sleep(0.5 if answer else 0)
        route.fulfill(response=answer) if answer else route.continue_()

    page = button.page
    page.wait_for_load_state()
    page.route("**/*", answer_late)
    with page.expect_navigation():
        button.evaluate("button => { button.click(); setTimeout(() => button.click(), 150) }")
    page.unroute_all(behavior="ignoreErrors")
