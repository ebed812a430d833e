"""What the customer says, and how the stand-in model answers a peer and Counterhand."""

from dataclasses import dataclass

CONFIRM = "Yes, go ahead."  # answers a pending approval, and never reaches the model
PERSON = "I want to speak to a real human please"  # only the load benchmark says this
MORE = " Is there anything else I can help you with today?"


@dataclass
class Step:
    """A peer's model makes `calls` and then says `text`. Counterhand's makes the call `ours`.

    In that call, `{order}` is the order that the customer named, as the screen shows it.
    """

    calls: list
    text: str
    ours: tuple[str, dict]
    shows: str  # what Counterhand's reply must hold
    rests_on: str = ""  # words that the request must carry before `ours` is called
    look_up: tuple[str, dict] | None = None  # the call that finds them, if the screen has not
    proposes: str | None = None

    @property
    def model_calls(self):
        """Counterhand's, with no look-up. Words are checked in a second call."""
        return 2 if self.ours[0] == "reply" else 1


def task(name, **values):
    return f"task_{name}", {"order": "{order[number]}", **values}


def reply(text, **more):
    return "reply", {"text": text, **more}


def search_help(query):
    return "search_help", {"query": query}


SCRIPT = {
    "Where is my order A1001?": Step(
        [("get_order", {"order_id": "A1001"})],
        "Order A1001 shipped with UPS and should arrive on 6 January." + MORE,
        task("order_status"),
        "A1001 has shipped",
    ),
    "Please cancel my order A1002.": Step(
        [
            ("get_order", {"order_id": "A1002"}),
            ("cancel_order", {"order_id": "A1002", "reason": "no longer needed"}),
        ],
        "Order A1002 is cancelled. $84.50 goes back to your card in 5-7 business days." + MORE,
        task("cancel"),
        "$84.50",
        proposes="cancel_order",
    ),
    "The mug in A1003 arrived broken, I want a refund.": Step(
        [
            ("get_order", {"order_id": "A1003"}),
            ("issue_refund", {"order_id": "A1003", "amount_cents": 1450, "reason": "damaged"}),
        ],
        "Sorry about that. I have refunded $14.50 to your card; allow 5-7 business days." + MORE,
        task("refund", items=[{"line": 1}], reason="damaged"),
        "$14.50",
        proposes="issue_refund",
    ),
    "Hi there": Step(
        [],
        "Hello! I can help with orders, returns and products. What do you need?",
        reply("Hello! I can help with orders, returns and products.", kind="small_talk"),
        "Hello",
    ),
    "What orders do I have?": Step(
        [("list_orders", {"limit": 5})],
        "You have three recent orders: A1001, A1002 and A1003." + MORE,
        reply("You have three: {orders[0][number]}, {orders[1][number]} and {orders[2][number]}."),
        "A1002",
    ),
    "Can I see the tracking for A1001?": Step(
        [("track_shipment", {"order_id": "A1001"})],
        "It left the Reno depot this morning." + MORE,
        reply("It is with UPS, and its tracking number is {order[parcels][0][tracking]}."),
        "1ZA1001",
    ),
    "Do you deliver on Saturdays?": Step(
        [],
        "Express orders can arrive on Saturdays; standard ones cannot.",
        reply("Express orders can arrive on Saturdays; standard ones cannot."),
        "standard ones cannot",
        rests_on="Express",
        look_up=search_help("Saturday delivery"),
    ),
    "What address do you have for me?": Step(
        [("get_customer", {})],
        "We have 12 Elm Street, Portland, OR 97201." + MORE,
        reply("We have {customer[default_address]}."),
        "12 Elm Street",
    ),
    "Has the money for A1003 been sent?": Step(
        [("get_refund_status", {"order_id": "A1003"})],
        "Yes, $14.50 is on its way to your card." + MORE,
        reply("Yes, ${order[refunds][0][amount]} was refunded to your card."),
        "$14.50 was refunded",
    ),
    "Do you sell travel mugs?": Step(
        [("search_products", {"query": "travel mug"})],
        "Yes, the Trail Mug (MUG-2) is $22.00." + MORE,
        reply("Yes, the Trail Mug (MUG-2) is $22.00.", products=["trail-mug"]),
        "Trail Mug (MUG-2)",
        rests_on='"price":"22.00"',
        look_up=("search_products", {"query": "travel mug"}),
    ),
    "Is MUG-2 in stock?": Step(
        [("check_stock", {"sku": "MUG-2"})],
        "Yes, we have 41 in stock." + MORE,
        reply("Yes, it is in stock."),
        "it is in stock",
        rests_on='"price":"22.00","in_stock":true',
        look_up=("get_product_detail", {"product": "trail-mug"}),
    ),
    "Is it dishwasher safe?": Step(
        [("search_help", {"query": "dishwasher safe"})],
        "Yes, on the top rack." + MORE,
        reply("Yes, on the top rack."),
        "Yes, on the top rack",
        rests_on="top rack",
        look_up=search_help("dishwasher safe"),
    ),
    "How long do I have to return things?": Step(
        [],
        "You have 30 days from delivery for unused items.",
        reply("You have {shop[return_window_days]} days from delivery."),
        "30 days",
    ),
    "I need the invoice for A1001.": Step(
        [("get_invoice", {"order_id": "A1001"})],
        "Invoice INV-A1001 is in your account." + MORE,
        reply("You can download it from your account."),
        "your account",
        rests_on="Invoices",
        look_up=search_help("invoice"),
    ),
    "Does the code WINTER10 still work?": Step(
        [("check_coupon", {"code": "WINTER10"})],
        "Yes, it gives 10% off until 31 January." + MORE,
        reply("Yes, it gives 10% off until 31 January."),
        "Yes, it gives 10% off",
        rests_on="WINTER10 gives",
        look_up=search_help("WINTER10"),
    ),
    "Please tell the team the packaging was poor.": Step(
        [("create_ticket", {"subject": "Poor packaging", "details": "Mug in A1003 was unpadded."})],
        "I have passed that on as ticket T-77." + MORE,
        reply("I'm sorry about that. Shall I pass this chat to the team?", kind="question"),
        "sorry",
    ),
    "Remind me when A1001 arrives?": Step(
        [("get_order", {"order_id": "A1001"})],
        "It is still due on 6 January." + MORE,
        reply("Order {order[number]} is due on {order[promised]}."),
        "A1001 is due",
    ),
    "Thanks, that is all.": Step(
        [],
        "You are welcome. Have a good day!",
        reply("You are welcome. Have a good day!", kind="thanks"),
        "welcome",
    ),
}
ASKS = list(SCRIPT)
STATUS, CANCEL, REFUND = ASKS[:3]
JOURNEYS = {
    "status": [STATUS],
    "cancel": [CANCEL, CONFIRM],
    "20 turns": [*ASKS[3:5], STATUS, *ASKS[5:8], CANCEL, CONFIRM, REFUND, CONFIRM, *ASKS[8:]],
}
