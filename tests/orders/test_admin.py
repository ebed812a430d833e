import re

import pytest

from orders.models import Order, Variant
from tests.escalations.desk import Staff


def test_saving_a_product_does_not_undo_what_sold_while_its_page_was_open(shop):
    browser, path = Staff("supervisor").browser, "/admin/orders/product/wool-throw/change/"
    inputs = re.findall(r'<input [^>]*name="([^"]+)" value="([^"]*)"', browser.get(path).text)
    form = {name: value for name, value in inputs if "__prefix__" not in name}
    Variant.objects.filter(pk="THROW").update(stock=7)
    for change, saved in [({"price": "75.00"}, (75, 7)), ({"stock": "20"}, (75, 20))]:
        typed = {f"variants-0-{name}": value for name, value in change.items()}
        assert browser.post(path, form | typed).status_code == 302
        assert Variant.objects.values_list("price", "stock").get(pk="THROW") == saved


@pytest.mark.parametrize(("role", "flagged"), [("agent", True), ("supervisor", False)])
def test_only_a_supervisor_clears_a_fraud_flag(shop, role, flagged):
    Order.objects.filter(pk="1002").update(flagged=True)
    chosen = {"action": "clear_flag", "_selected_action": ["1002"]}
    Staff(role).browser.post("/admin/orders/order/", chosen)
    assert Order.objects.get(pk="1002").flagged is flagged
