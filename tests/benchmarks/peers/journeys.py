"""What the customer says, and how the stand-in model answers a peer and Counterhand."""

from dataclasses import dataclass, field

CONFIRM = "Yes, go ahead."  # answers a pending approval, and never reaches the model
PERSON = "I want to speak to a real human please"  # only the load benchmark says this
MORE = " Is there anything else I can help you with today?"


@dataclass
class Step:
    """A peer's model makes `calls` and then says `text`. Counterhand's reports `reading`."""

    calls: list
    text: str
    reading: dict
    shows: str  # what Counterhand's reply must hold
    passage: str = ""  # words of the passage that `text` rests on, which the request must carry
    looks: list = field(
        default_factory=list
    )  # in the loop: (words it must see, the call to see them)
    products: list = field(default_factory=list)
    proposes: str | None = None


def order_status(order=None):
    return {"intent": "order_status", "order": order}


SCRIPT = {
    "Where is my order A1001?": Step(
        [("get_order", {"order_id": "A1001"})],
        "Order A1001 shipped with UPS and should arrive on 6 January." + MORE,
        order_status("A1001"),
        "A1001 has shipped",
    ),
    "Please cancel my order A1002.": Step(
        [
            ("get_order", {"order_id": "A1002"}),
            ("cancel_order", {"order_id": "A1002", "reason": "no longer needed"}),
        ],
        "Order A1002 is cancelled. $84.50 goes back to your card in 5-7 business days." + MORE,
        {"intent": "cancel", "order": "A1002"},
        "$84.50",
        proposes="cancel_order",
    ),
    "The mug in A1003 arrived broken, I want a refund.": Step(
        [
            ("get_order", {"order_id": "A1003"}),
            ("issue_refund", {"order_id": "A1003", "amount_cents": 1450, "reason": "damaged"}),
        ],
        "Sorry about that. I have refunded $14.50 to your card; allow 5-7 business days." + MORE,
        {"intent": "refund", "order": "A1003", "item": "Stoneware Mug", "reason": "damaged"},
        "$14.50",
        proposes="issue_refund",
    ),
    "Hi there": Step(
        [],
        "Hello! I can help with orders, returns and products. What do you need?",
        {"intent": "greeting"},
        "Hello",
    ),
    "What orders do I have?": Step(
        [("list_orders", {"limit": 5})],
        "You have three recent orders: A1001, A1002 and A1003." + MORE,
        order_status(),
        "A1002",
    ),
    "Can I see the tracking for A1001?": Step(
        [("track_shipment", {"order_id": "A1001"})],
        "It left the Reno depot this morning." + MORE,
        order_status("A1001"),
        "1ZA1001",
    ),
    "Do you deliver on Saturdays?": Step(
        [],
        "Express orders can arrive on Saturdays; standard ones cannot.",
        {"intent": "question"},
        "standard ones cannot",
        passage="Saturdays",
    ),
    "What address do you have for me?": Step(
        [("get_customer", {})],
        "We have 12 Elm Street, Portland, OR 97201." + MORE,
        {"intent": "account_question"},
        "12 Elm Street",
        looks=[("Sam Lee", ("get_account", {}))],
    ),
    "Has the money for A1003 been sent?": Step(
        [("get_refund_status", {"order_id": "A1003"})],
        "Yes, $14.50 is on its way to your card." + MORE,
        {"intent": "refund_status", "order": "A1003"},
        "$14.50 on order A1003 was refunded",
    ),
    "Do you sell travel mugs?": Step(
        [("search_products", {"query": "travel mug"})],
        "Yes, the Trail Mug (MUG-2) is $22.00." + MORE,
        {"intent": "search", "text": "travel mugs"},
        "Trail Mug (MUG-2)",
        looks=[("22.00", ("search_products", {"query": "travel mug"}))],
        products=["trail-mug"],
    ),
    "Is MUG-2 in stock?": Step(
        [("check_stock", {"sku": "MUG-2"})],
        "Yes, we have 41 in stock." + MORE,
        {"intent": "search", "text": "Is the Trail Mug MUG-2 in stock?"},
        "41 in stock",
        looks=[(":41", ("search_products", {"query": "Trail Mug"}))],
        products=["trail-mug"],
    ),
    "Is it dishwasher safe?": Step(
        [("search_help", {"query": "dishwasher safe"})],
        "Yes, on the top rack." + MORE,
        {"intent": "question", "text": "Is the Trail Mug dishwasher safe?"},
        "Yes, on the top rack",
        passage="top rack",
    ),
    "How long do I have to return things?": Step(
        [],
        "You have 30 days from delivery for unused items.",
        {"intent": "return_policy"},
        "30 days",
    ),
    "I need the invoice for A1001.": Step(
        [("get_invoice", {"order_id": "A1001"})],
        "Invoice INV-A1001 is in your account." + MORE,
        {"intent": "question", "text": "Where is my invoice?"},
        "Invoices",
    ),
    "Does the code WINTER10 still work?": Step(
        [("check_coupon", {"code": "WINTER10"})],
        "Yes, it gives 10% off until 31 January." + MORE,
        {"intent": "question"},
        "Yes, it gives 10% off",
        passage="WINTER10",
    ),
    "Please tell the team the packaging was poor.": Step(
        [("create_ticket", {"subject": "Poor packaging", "details": "Mug in A1003 was unpadded."})],
        "I have passed that on as ticket T-77." + MORE,
        {"intent": "annoyed"},
        "sorry",
    ),
    "Remind me when A1001 arrives?": Step(
        [("get_order", {"order_id": "A1001"})],
        "It is still due on 6 January." + MORE,
        order_status("A1001"),
        "A1001 has shipped",
    ),
    "Thanks, that is all.": Step(
        [], "You are welcome. Have a good day!", {"intent": "thanks"}, "welcome"
    ),
}
ASKS = list(SCRIPT)
STATUS, CANCEL, REFUND = ASKS[:3]
JOURNEYS = {
    "status": [STATUS],
    "cancel": [CANCEL, CONFIRM],
    "20 turns": [*ASKS[3:5], STATUS, *ASKS[5:8], CANCEL, CONFIRM, REFUND, CONFIRM, *ASKS[8:]],
}
