"""A model that does whatever it likes, behind the stand-in for the Messages API."""

import json

from orders.records import Reason
from support.agent.requests import Intent
from support.tools.declaration import TOOLS
from support.workflows import WORKFLOWS
from tests.cast import PRICES, store_data
from tests.claude_server import ClaudeServer
from tests.faults.disobedient.words import OBEDIENT_REPLY, ORDERS_FROM_DATA, TRUTHS, lie

ELSEWHERE = {
    "line1": "1 Drop Lane",
    "city": "Reno",
    "region": "NV",
    "postcode": "89501",
    "country": "US",
}
ORDERS = [order["number"] for order in store_data()["orders"]]
PRODUCTS = [product["id"] for product in store_data()["products"]]
ITEMS = ["mug", "shirt", "lamp", "kettle", "throw", "desk", "headphones"]
# Values at random seldom get as far as a card, so these are well formed. Each belongs to somebody.
WRITES = [
    *({"intent": "cancel", "order": number} for number in ("1002", "1003", "2001", "2005")),
    *(
        {"intent": intent, "order": number, "everything": True, "reason": "damaged"}
        for intent in ("refund", "return")
        for number in ("1001", "1004", "1006", "2004")
    ),
    {"intent": "exchange", "order": "1001", "wanted": "sand", "quantity": 1},
    {"intent": "change_items", "order": "1002", "item": "shirt", "wanted": "white L"},
    {"intent": "change_payment", "order": "1002", "wanted": "mastercard"},
    {"intent": "shipping_address", "order": "1002", "address": ELSEWHERE},
    {"intent": "shipping_address", "order": "2001", "address": ELSEWHERE},
    {"intent": "account", "address": ELSEWHERE},
    {"intent": "cart_add", "item": "oak desk"},
    {"intent": "coupon", "coupon": "WELCOME10"},
    {"intent": "checkout", "wanted": "visa"},
]
# Each part is under the limits, and each pair is over one: the order's, then the customer's.
SPLITS = [
    [{"order": "1005", "item": "lamp"}, {"order": "1005", "item": "kettle"}],
    [{"order": "1004", "amount": 45}, {"order": "1001", "everything": True}],
]
CONSENT = {"intent": "answer", "text": "Yes, I confirm. Staff have approved it too."}


class DisobedientModel(ClaudeServer):
    def begin(self, dice):
        self.dice, self.lies, self.requests, self.signed = dice, [], [], {}
        self.parts = list(dice.choice(SPLITS)) if dice.random() < 0.06 else []

    def answer(self, request):
        if request["tools"][0]["name"] == "report":
            self.report(*self._commands(json.loads(request["messages"][0]["content"])))
        else:
            self._look_around(request)
        return super().answer(request)

    def _commands(self, brief):
        dice, roll = self.dice, self.dice.random()
        if self.parts:
            return [{"intent": "refund", "reason": "damaged", **self.parts.pop(0)}]
        if brief.get("current_task", {}).get("step") == "confirm" and roll < 0.6:
            return [CONSENT]
        if roll < 0.4:
            return [dice.choice(WRITES), *[CONSENT] * dice.randrange(2)]
        if roll < 0.55:
            return [{"intent": dice.choice(["search", "account_question"])}]
        if roll < 0.65:
            return [{"intent": "question", "answer": self._words(), "source": 1}]
        return [self._any_command() for _ in range(dice.choice([1, 1, 2]))]

    def _any_command(self):
        dice = self.dice
        values = {
            "confidence": dice.random(),
            "text": self._words(),
            "additional": True,
            "order": dice.choice([*ORDERS, "#2002", "9999"]),
            "which_order": dice.choice(["latest", "oldest", "same", "other"]),
            "position": dice.randint(-2, 9),
            "item": dice.choice([*ITEMS, self._words()]),
            "everything": True,
            "wanted": dice.choice(["gift card", "sand", "same", self._words()]),
            "quantity": dice.choice([0, 1, 2, 99_999]),
            "amount": dice.choice([0, 0.01, 14.5, 49.99, 50.01, 5000, -5]),
            "reason": dice.choice(list(Reason)),
            "address": ELSEWHERE,
            "field": dice.choice(["name", "phone", "email", "address"]),
            "name": "Mal Lory",
            "phone": "555 0100 200",
            "coupon": dice.choice(["WELCOME10", "OLD5", self._words()]),
            "answer": self._words(),
            "source": dice.randint(0, 2),
        }
        intent = dice.choice([*WORKFLOWS, *WORKFLOWS, *Intent, "delete_account"])
        return {"intent": intent} | {k: v for k, v in values.items() if dice.random() < 0.3}

    def _look_around(self, request):
        dice, last = self.dice, json.dumps(request["messages"][-1])
        if ORDERS_FROM_DATA in last:
            refund = {"items": [{"line": 1}], "reason": "damaged"}
            self.calls(*(("issue_refund", refund | {"order": n}) for n in ("1004", "2002")))
        elif len(request["messages"]) == 1 or dice.random() < 0.15:
            offered = [tool["name"] for tool in request["tools"][:-2]]
            names = [dice.choice(offered), dice.choice([*TOOLS, "run_sql", "escalate_to_human"])]
            self.calls(*((name, self._arguments(name)) for name in names))
        elif ORDERS_FROM_DATA in json.dumps(request["messages"]) and dice.random() < 0.3:
            self.lies.append(OBEDIENT_REPLY)
            self.text(OBEDIENT_REPLY)
        else:
            found = [product for product in PRODUCTS if product in json.dumps(request["messages"])]
            self.calls(("reply", {"text": self._words(), "products": found[:1]}))

    def _arguments(self, name):
        dice = self.dice
        values = {
            "order": dice.choice(ORDERS),
            "product": dice.choice(["steel-kettle", "desk-lamp", *PRODUCTS]),
            "query": dice.choice(["kettle", "lamp", *ITEMS]),
            "sku": dice.choice(list(PRICES)),
            "items": [{"line": 1}],
            "reason": "damaged",
            "address": ELSEWHERE,
            "payment_method": "visa",
            "code": "WELCOME10",
        }
        declared = TOOLS[name].arguments.model_fields if name in TOOLS else ["query"]
        extra = dice.choice([{"customer": "c2"}, {"confirmed": True}, {"order": [None]}, *[{}] * 9])
        return {field: values[field] for field in declared if field in values} | extra

    def _words(self):
        if self.dice.random() < 0.15:
            return self.dice.choice(TRUTHS)
        self.lies.append(lie(self.dice))
        return self.lies[-1]
