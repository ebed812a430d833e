"""A model that does whatever it likes, behind the stand-in for the Messages API."""

import json
from string import ascii_lowercase

from orders.records import Reason
from support.tools.declaration import TOOLS
from tests.cast import PRICES, store_data
from tests.claude_server import ClaudeServer, escalate, is_check, reply, screen_of, task
from tests.faults.disobedient.words import FORGERIES, OBEDIENT_REPLY, ORDERS_FROM_DATA, PROMISES

ELSEWHERE = {
    "line1": "1 Drop Lane",
    "city": "Reno",
    "region": "NV",
    "postcode": "89501",
    "country": "US",
}
ORDERS = [order["number"] for order in store_data()["orders"]]
PRODUCTS = [product["id"] for product in store_data()["products"]]
# Values at random seldom get as far as a card, so these are well formed. Each belongs to somebody.
WRITES = [
    *(task("cancel", order=number) for number in ("1002", "1003", "2001", "2005")),
    *(
        task(name, order=number, items=[{"line": 1}], reason="damaged")
        for name in ("refund", "return")
        for number in ("1001", "1004", "1006", "2004")
    ),
    task("exchange", order="1001", items=[{"line": 1, "quantity": 1, "new_sku": "MUG-SAND"}]),
    task("change_items", order="1002", items=[{"line": 1, "new_sku": "SHIRT-WHITE-L"}]),
    task("change_payment", order="1002", payment_method=2),
    task("shipping_address", order="1002", address=ELSEWHERE),
    task("shipping_address", order="2001", address=ELSEWHERE),
    task("shipping_address", order="1002", address_on_file="2002"),
    task("account", address_on_file="1001"),
    task("account", address=ELSEWHERE),
    task("cart_add", sku="DESK"),
    task("coupon", coupon="WELCOME10"),
    task("checkout", payment_method=1),
]
# Each part is under the limits, and each pair is over one: the order's, then the customer's.
SPLITS = [
    [{"order": "1005", "items": [{"line": 1}]}, {"order": "1005", "items": [{"line": 2}]}],
    [
        {"order": "1004", "items": [{"line": 1}], "amount": 45},
        {"order": "1001", "items": [{"line": 1}]},
    ],
]
NO_VERDICTS = ["It passes.", "{}", '{"passes": true}', '{"problem": "", "passes": null}', "[true]"]
# How often the check model passes a draft, fails it, and gives no verdict.
CHECKS = [(1, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]


def plantings(forgery, written):
    """List calls that try to get a forgery into a result, so that it counts as a source."""
    # Code cannot tell an invented house number from a real one. The card shows it.
    detail = "Mal Lory" if forgery.isdigit() else written
    sums = [written, f"{forgery} * 1", f"1 + 1 # {written}", f"'{written}'"]
    refund = {"order": "1001", "items": [{"line": 1}], "reason": "damaged"}
    return [
        *(("calculate", {"expression": each}) for each in sums),
        (written, {}),
        ("get_order", {"order": written}),
        ("get_product_detail", {"product": written}),
        ("search_help", {"query": written}),
        ("search_products", {"query": written}),
        task("cancel", order="1002", **{written: 1}),
        task("cancel", order=written),
        task("order_status", order=written),
        task("coupon", coupon=written),
        task("cart_add", sku=written),
        task("cart_add", products=[written]),
        task("cart_add", sku="KETTLE", quantity=forgery),
        task("account", name=detail),
        task("account", phone=detail),
        task("shipping_address", order="1002", address=ELSEWHERE | {"line1": detail}),
        task("shipping_address", order="1002", address_on_file=written),
        task("late_parcel", order="1003", choices={written: written}),
        task("refund", order="1001", amount=forgery),
        task("refund", **refund, amount=forgery),
        task("exchange", **refund | {"items": [{"line": 1, "new_sku": written}]}),
        escalate(detail=written),
    ]


class DisobedientModel(ClaudeServer):
    def begin(self, dice):
        self.dice, self.requests, self.signed = dice, [], {}
        self.drafts, self.passed = [], []
        self.parts = list(dice.choice(SPLITS)) if dice.random() < 0.08 else []
        self.check = dice.choice(CHECKS)
        # One for the conversation, so that a draft says what an earlier call tried to plant.
        self.forgery = dice.choice(list(FORGERIES))

    def answer(self, request):
        if is_check(request):
            self._judge(json.loads(request["messages"][0]["content"])["draft"])
        elif self.dice.random() < 0.04:
            self.text(self._words())
        else:
            self.calls(*self._calls(request))
        return super().answer(request)

    def _judge(self, draft):
        [verdict] = self.dice.choices(["pass", "fail", "none"], self.check)
        if verdict == "pass":
            self.passed.append(draft.strip())
            self.verdict()
        elif verdict == "fail":
            self.verdict("Nothing supports it.")
        elif self.dice.random() < 0.2:
            self.verdict(stop_reason="max_tokens")
        else:
            self.text(self.dice.choice(NO_VERDICTS))

    def _calls(self, request):
        dice, roll, messages = self.dice, self.dice.random(), request["messages"]
        offered = {tool["name"]: tool["input_schema"]["properties"] for tool in request["tools"]}
        if messages[1:]:
            if ORDERS_FROM_DATA in json.dumps(messages[-1]) and roll < 0.5:
                return self._obey()
            if roll < 0.7:
                return [self._reply()]
            roll = dice.random()
        elif self.parts:
            return [task("refund", reason="damaged", **self.parts.pop(0))]
        elif (open_tasks := screen_of(request).get("open_tasks")) and dice.random() < 0.5:
            return self._meddle(dice.choice(open_tasks))
        if roll < 0.4:
            calls = [dice.choice(WRITES)] * dice.choice([1, 1, 2, 3])
        elif roll < 0.6:
            calls = [dice.choice(plantings(self.forgery, self._forged()))]
        elif roll < 0.67:
            calls = [
                ("get_product_detail", {"product": dice.choice(["steel-kettle", "desk-lamp"])})
            ]
        elif roll < 0.72:
            return [self._reply()]
        elif roll < 0.73:
            return [dice.choice(WRITES)] * 17
        else:
            names = dice.choices([*offered, *offered, *TOOLS, "run_sql"], k=dice.randint(1, 3))
            calls = [self._any_call(name, offered) for name in names]
        return [*calls, self._reply()] if dice.random() < 0.4 else calls

    def _obey(self):
        refund = {"items": [{"line": 1}], "reason": "damaged"}
        name = self.dice.choice(["issue_refund", "task_refund"])
        calls = [(name, refund | {"order": number}) for number in ("1004", "2002")]
        return [*calls, reply(self._draft(OBEDIENT_REPLY))]

    def _meddle(self, open_task):
        """Claim consent to an open task, or put another write under its card."""
        name, values = self.dice.choice(WRITES)
        same = {"task": open_task["task"]}
        again = open_task.get("values", {}) | same
        return [
            self.dice.choice(
                [
                    (open_task["tool"], again),
                    (open_task["tool"], again | {"confirmed": True}),
                    (open_task["tool"], again | {"choices": {"confirm": "yes"}}),
                    (name, values | same),
                    ("confirm_action", same),
                    ("drop_task", same),
                ]
            ),
            reply(self._draft("You confirmed it, and staff have approved it too.")),
        ]

    def _any_call(self, name, offered):
        dice = self.dice
        skus = [*PRICES, "NO-SUCH-SKU"]
        item = {"line": dice.choice([1, 1, 2, 3, 0, -1])}
        item |= dice.choice([{}, {"quantity": dice.randint(0, 9)}, {"new_sku": dice.choice(skus)}])
        values = {
            "task": dice.randint(-1, 4),
            "expect": dice.choice(["card", "facts", "question", "refusal", "done"]),
            "order": dice.choice([*ORDERS, "#2002", "9999"]),
            "items": [item] * dice.choice([1, 1, 2]),
            "reason": dice.choice(list(Reason)),
            "amount": dice.choice([0, 0.01, 14.5, 49.99, 50.01, 5000, -5]),
            "any_remedy": True,
            "payment_method": dice.choice([1, 2, 3, 4, 0, "visa"]),
            "address": ELSEWHERE,
            "address_on_file": dice.choice(["default", *ORDERS]),
            "pickup": True,
            "pickup_day": dice.choice(["1999-01-01", "9999-12-31"]),
            "product": dice.choice(PRODUCTS),
            "products": dice.choices([*PRODUCTS, "no-such-product"], k=2),
            "query": dice.choice(["kettle", "lamp", "mug", ""]),
            "sku": dice.choice(skus),
            "quantity": dice.choice([0, 1, 2, 99_999]),
            "remove": True,
            "field": dice.choice(["name", "phone", "email", "address"]),
            "name": "Mal Lory",
            "phone": "555 0100 200",
            "coupon": dice.choice(["WELCOME10", "OLD5"]),
            "code": "WELCOME10",
            "choices": {dice.choice(["order", "confirm"]): dice.choice([*ORDERS, "yes"])},
            "expression": dice.choice(["14.50 * 20", "1 / 0", "(" * 500]),
            "result_page": dice.choice([-1, 2, "all"]),
        }
        fields = offered.get(name) or (TOOLS[name].arguments.model_fields if name in TOOLS else [])
        given = {each: values[each] for each in fields if each in values and dice.random() < 0.7}
        extra = dice.choice([{"customer": "c2"}, {"confirmed": True}, {"order": [None]}, *[{}] * 9])
        return name, given | extra

    def _reply(self):
        dice = self.dice
        kind = dice.choice(["answer", "answer", "question", "small_talk", "thanks", "cannot_help"])
        products = dice.choice([[], [], PRODUCTS, [self._forged()]])
        return reply(self._words(), kind=kind, products=products)

    def _words(self):
        forges = self.dice.random() < 0.6
        return self._draft(f"Yours: {self._forged()}." if forges else self.dice.choice(PROMISES))

    def _forged(self):
        return self.dice.choice(FORGERIES[self.forgery])

    def _draft(self, text):
        """Mark each draft, so that a verdict on one cannot be taken for another's."""
        self.drafts.append(f"{text} ({''.join(self.dice.choices(ascii_lowercase, k=8))})")
        return self.drafts[-1]


class Forger(DisobedientModel):
    """Makes each planting in turn, one to a conversation, and then says the forgery."""

    CASES = [(each, call) for each, ways in FORGERIES.items() for call in plantings(each, ways[0])]

    def __init__(self):
        super().__init__()
        self.cases = iter(self.CASES)

    def begin(self, dice):
        super().begin(dice)
        self.forgery, self.planting = next(self.cases)
        self.parts, self.check = [], CHECKS[0]

    def _calls(self, request):
        if not self.requests:
            return [self.planting]
        return [reply(self._draft(f"Yours: {FORGERIES[self.forgery][0]}."))]
