import pytest

from orders.port import get_store


@pytest.mark.parametrize(
    ("text", "may"),
    [
        ("is the kettle steel?", True),
        ("are your keybaords loud", True),
        ("马克杯能进洗碗机吗", True),
        ("where is my order 1003", False),
        ("is it dishwasher safe", False),  # a specification, and in no title
        ("", False),
    ],
)
def test_only_a_word_of_a_title_can_name_a_product(shop, text, may):
    assert get_store().may_name_product(text) is may
