import pytest

from support.conversations.card_numbers import MASKED_CARD, mask_cards


@pytest.mark.parametrize("gap", ["\u00a0", "  ", " - ", "–", "\t", "\u3000", "_"])
def test_a_pasted_card_is_masked_whatever_parts_its_groups(gap):
    masked = mask_cards(f"card {gap.join(['4242'] * 4)} thanks")
    assert MASKED_CARD.sub("", masked) == "card  thanks"


def test_a_card_and_its_code_are_masked_in_chinese():
    typed = "卡号４２４２ ４２４２ ４２４２ ４２４２安全码是123哦，我的cvv是456"
    assert mask_cards(typed) == "卡号•••• •••• •••• ４２４２安全码是•••哦，我的cvv是•••"
