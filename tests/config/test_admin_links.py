"""The admin's pages lead only to pages that whoever reads them may open."""

import re

import pytest

from tests.admin_pages import sign_in
from tests.escalations.desk import over_the_limit


def kind_of(path):
    return re.sub(r"[^/]+/(change|history|delete)/$|[0-9a-f-]{36}", r"\1", path)


@pytest.mark.parametrize("role", ["agent", "supervisor", "compliance"])
def test_no_link_leads_to_a_refusal(shop, role):
    over_the_limit()
    browser, waiting, seen = sign_in(role), ["/admin/"], set()
    while waiting:
        page = browser.get(path := waiting.pop(), follow=True)
        assert page.status_code == 200, path
        for link in [] if page.streaming else re.findall(r'href="(/admin/[^"?#]*)', page.text):
            if kind_of(link) not in seen:
                seen.add(kind_of(link))
                waiting.append(link)
    assert len(seen) > 20


def test_a_customers_page_links_to_each_order_by_its_number(shop):
    page = sign_in("agent").get("/admin/orders/customer/c1/change/")
    assert 'href="/admin/orders/order/1001/change/">1001</a>' in page.text
