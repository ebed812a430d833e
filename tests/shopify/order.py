"""One order in the stand-in shop. Attributes in camel case are the schema's fields."""

from decimal import ROUND_HALF_UP, Decimal
from itertools import count

from django.utils import timezone

ZERO = Decimal("0.00")
NUMBERS = count(990)  # ids gain a digit early on, so that nothing can sort them as text


def new_id(kind):
    return f"gid://shopify/{kind}/{next(NUMBERS)}"


def now():
    return timezone.now().isoformat()


def cents(amount):
    return Decimal(amount).quantize(ZERO, ROUND_HALF_UP)


def amount_of(bag):
    return Decimal(bag["presentmentMoney"]["amount"])


def mailing_address(address, name="Ada Lane"):
    first, last = name.split()
    return {
        "firstName": first,
        "lastName": last,
        "company": None,
        "phone": "+15035550100",
        "address1": address["line1"],
        "address2": None,
        "city": address["city"],
        "province": {"OR": "Oregon", "TX": "Texas"}.get(address["region"]),
        "provinceCode": address["region"] or None,
        "zip": address["postcode"],
        "countryCodeV2": address["country"],
    }


class Order:
    """`rate` is what one unit of the customer's currency is worth in the shop's."""

    def __init__(self, number, customer, placed_at, *, shipping=0, currency="USD", rate=1):
        self.id, self.name, self.customer = new_id("Order"), f"#{number}", customer
        self.number, self.confirmationNumber = int(self.id.rpartition("/")[2]) + 500_000, None
        self.processedAt, self.cancelledAt, self.cancellation = placed_at, None, None
        self.currencyCode, self.presentmentCurrencyCode, self.rate = "USD", currency, Decimal(rate)
        self.shipping, self.taxesIncluded = Decimal(shipping), False
        self.displayFulfillmentStatus, self.risk = "UNFULFILLED", {"recommendation": "ACCEPT"}
        self.shippingAddress = customer and dict(customer["defaultAddress"])
        self.lineItems, self.fulfillments, self.transactions = [], [], []
        self.refunds, self.returns, self.disputes, self.discountCodes = [], [], [], []
        self.metafields, self.shipping_refunded = {}, False
        self.displayFinancialStatus, self.fulfillmentOrders = None, []

    def bag(self, amount):
        def money(value):
            exact = round(Decimal(value), 3) if self.presentmentCurrencyCode == "KWD" else None
            return {"amount": f"{(exact or cents(value)).normalize():f}"}  # as Shopify does: 14.5

        return {"presentmentMoney": money(amount), "shopMoney": money(Decimal(amount) * self.rate)}

    def add_line(self, variant, quantity, *, price=None, discount=0, tax=0):
        """The discount and the tax are for one unit."""
        price, product = Decimal(price or variant["price"]), variant["product"]
        line = {
            "id": new_id("LineItem"),
            "title": product["title"],
            "sku": variant["sku"],
            "variantTitle": " / ".join(each["value"] for each in variant["selectedOptions"]),
            "quantity": quantity,
            "refundableQuantity": quantity,
            "unfulfilledQuantity": quantity,
            "requiresShipping": True,
            "isGiftCard": False,
            "originalUnitPriceSet": self.bag(price),
            "discountAllocations": [{"allocatedAmountSet": self.bag(Decimal(discount) * quantity)}],
            "taxLines": [{"priceSet": self.bag(Decimal(tax) * quantity)}],
            "product": product,
            "variant": variant,
            "net": price - Decimal(discount),
            "discount": Decimal(discount),
            "tax": Decimal(tax),
        }
        self.lineItems.append(line)
        return line

    def line(self, id):
        return next((line for line in self.lineItems if line["id"] == id), None)

    def unit_cost(self, line):
        return line["net"] + (0 if self.taxesIncluded else line["tax"])

    def _total(self, quantity):
        return sum(self.unit_cost(line) * line[quantity] for line in self.lineItems) + self.shipping

    def _discounts(self, quantity):
        return self.bag(sum(line["discount"] * line[quantity] for line in self.lineItems))

    def totalPriceSet(self):
        return self.bag(self._total("quantity"))

    def currentTotalPriceSet(self):
        return self.bag(self._total("refundableQuantity"))

    def totalDiscountsSet(self):
        return self._discounts("quantity")

    def currentTotalDiscountsSet(self):
        return self._discounts("refundableQuantity")

    def totalShippingPriceSet(self):
        return self.bag(self.shipping)

    def metafield(self, namespace, key):
        return self.metafields.get((namespace, key))

    def pay(self, amount=None, *, kind="SALE", gateway="shopify_payments", parent=None, **more):
        card = {
            "__typename": "CardPaymentDetails",
            "company": "Visa",
            "number": "•••• •••• •••• 4242",
        }
        transaction = {
            "id": new_id("OrderTransaction"),
            "kind": kind,
            "status": "SUCCESS",
            "gateway": gateway,
            "formattedGateway": gateway.replace("_", " ").capitalize(),
            "manualPaymentGateway": gateway == "bank_deposit",
            "createdAt": now(),
            "amountSet": self.bag(self._total("quantity") if amount is None else amount),
            "parentTransaction": parent,
            "paymentDetails": card if gateway == "shopify_payments" else None,
        } | more
        self.transactions.append(transaction)
        return transaction

    def ship(self, at, *, units=None, delivered=None, promised=None, **more):
        """`units` are pairs of a line and a quantity: by default, all that is left."""
        units = units or [(line, line["unfulfilledQuantity"]) for line in self.lineItems]
        for line, quantity in units:
            line["unfulfilledQuantity"] -= quantity
        suffix = f"-{len(self.fulfillments) + 1}" if self.fulfillments else ""
        self.displayFulfillmentStatus = "FULFILLED"
        self.fulfillments.append(
            {
                "status": "SUCCESS",
                "displayStatus": "DELIVERED" if delivered else "IN_TRANSIT",
                "createdAt": at,
                "updatedAt": delivered or at,
                "estimatedDeliveryAt": promised,
                "deliveredAt": delivered,
                "trackingInfo": [{"company": "UPS", "number": f"1Z{self.name[1:]}{suffix}"}],
                "fulfillmentLineItems": [
                    {"id": new_id("FulfillmentLineItem"), "quantity": quantity, "lineItem": line}
                    for line, quantity in units
                    if quantity
                ],
            }
            | more
        )

    def left_on(self, payment):
        if payment["kind"] not in ("SALE", "CAPTURE") or payment["status"] != "SUCCESS":
            return ZERO
        own = (each for each in self._refunding if each["parentTransaction"] is payment)
        return amount_of(payment["amountSet"]) - sum(amount_of(each["amountSet"]) for each in own)

    @property
    def _refunding(self):
        return [t for t in self.transactions if t["kind"] == "REFUND" and t["status"] != "FAILURE"]

    @property
    def refunded(self):
        return sum((amount_of(each["amountSet"]) for each in self._refunding), ZERO)

    def suggestedRefund(
        self, refundLineItems=None, refundShipping=False, suggestFullRefund=False, **_
    ):
        units = [
            (self.line(each["lineItemId"]), each["quantity"]) for each in refundLineItems or ()
        ]
        if suggestFullRefund:
            units = [(line, line["refundableQuantity"]) for line in self.lineItems]
        due = sum(self.unit_cost(line) * quantity for line, quantity in units)
        if refundShipping and not self.shipping_refunded:
            due += self.shipping
        transactions, rest = [], due
        for payment in self.transactions:
            if part := min(rest, self.left_on(payment)):
                transactions.append({"parentTransaction": payment, "amountSet": self.bag(part)})
                rest -= part
        lines = [
            {
                "lineItem": line,
                "quantity": quantity,
                "subtotalSet": self.bag(line["net"] * quantity),
                "totalTaxSet": self.bag(line["tax"] * quantity),
            }
            for line, quantity in units
            if quantity
        ]
        return {
            "amountSet": self.bag(due),
            "refundLineItems": lines,
            "suggestedTransactions": transactions,
        }

    def refund(self, units, payments, *, status="SUCCESS", note=None, goods=None):
        """`payments` are pairs of a transaction and an amount. `goods` is a return."""
        for line, quantity in units:
            line["refundableQuantity"] -= quantity
            line["unfulfilledQuantity"] = max(line["unfulfilledQuantity"] - quantity, 0)
        moved = [
            self.pay(amount, kind="REFUND", gateway=each["gateway"], parent=each, status=status)
            for each, amount in payments
        ]
        refund = {"id": new_id("Refund"), "note": note, "return": goods, "transactions": moved}
        refund["refundLineItems"] = [{"quantity": quantity} for _line, quantity in units]
        self.refunds.append(refund)
        return refund
