"""The shop that the peers serve: a system prompt, and tools that answer from constants."""

import json
from pathlib import Path

MODEL = "claude-sonnet-5-6"
POLICY = Path(__file__).with_name("policy.txt").read_text().strip()
GATED = ("cancel_order", "issue_refund")


def get_order(order_id: str) -> str:
    """Get an order's status, items, total, address and delivery estimate."""
    status = {"A1001": "shipped", "A1002": "processing"}.get(order_id, "delivered")
    return json.dumps(
        {
            "order_id": order_id,
            "status": status,
            "placed": "2026-12-29",
            "total_cents": 8450,
            "items": [
                {"sku": "MUG-1", "name": "Stoneware mug", "quantity": 1, "price_cents": 1450},
                {"sku": "THR-4", "name": "Wool throw", "quantity": 1, "price_cents": 7000},
            ],
            "address": "12 Elm Street, Portland, OR 97201",
            "carrier": "UPS",
            "eta": "2027-01-06",
        }
    )


def list_orders(limit: int = 5) -> str:
    """List the signed-in customer's most recent orders, newest first."""
    return json.dumps([{"order_id": f"A100{n}", "total_cents": 8450} for n in (1, 2, 3)][:limit])


def track_shipment(order_id: str) -> str:
    """Get the carrier's tracking events for an order that has shipped."""
    return json.dumps({"order_id": order_id, "events": [{"at": "2027-01-02", "text": "Left Reno"}]})


def cancel_order(order_id: str, reason: str) -> str:
    """Cancel an order that has not shipped. The customer is asked to confirm first."""
    return json.dumps({"order_id": order_id, "status": "cancelled", "refund_cents": 8450})


def issue_refund(order_id: str, amount_cents: int, reason: str) -> str:
    """Refund an amount to the original payment method. The customer is asked to confirm first."""
    return json.dumps({"order_id": order_id, "refund_id": "R-9", "amount_cents": amount_cents})


def get_refund_status(order_id: str) -> str:
    """List the refunds on an order, with the amount and state of each."""
    return json.dumps([{"refund_id": "R-9", "amount_cents": 1450, "status": "sent"}])


def start_return(order_id: str, sku: str, reason: str) -> str:
    """Start a return for one delivered item and email a return label."""
    return json.dumps({"return_id": "RMA-3", "order_id": order_id, "sku": sku})


def change_address(order_id: str, street: str, city: str, state: str, postcode: str) -> str:
    """Change the delivery address of an order that has not shipped."""
    return json.dumps({"order_id": order_id, "address": f"{street}, {city}, {state} {postcode}"})


def get_customer() -> str:
    """Get the signed-in customer's name, email and default address."""
    return json.dumps({"name": "Sam Lee", "address": "12 Elm Street, Portland, OR 97201"})


def search_products(query: str) -> str:
    """Search the catalogue by keywords and return names, SKUs and prices."""
    return json.dumps([{"sku": "MUG-2", "name": "Trail Mug", "price_cents": 2200}])


def check_stock(sku: str) -> str:
    """Get the number of units of a product that are available to order."""
    return json.dumps({"sku": sku, "available": 41})


def search_help(query: str) -> str:
    """Search the help centre for articles on product care and shop services."""
    return json.dumps([{"title": "Mug care", "text": "All mugs are dishwasher safe (top rack)."}])


def get_invoice(order_id: str) -> str:
    """Get the invoice number for an order that has shipped."""
    return json.dumps({"invoice": f"INV-{order_id}"})


def check_coupon(code: str) -> str:
    """Check whether a coupon code is valid and what discount it gives."""
    return json.dumps({"code": code, "percent": 10, "expires": "2027-01-31"})


def create_ticket(subject: str, details: str) -> str:
    """Open a ticket that hands the matter to a human colleague."""
    return json.dumps({"ticket": "T-77"})


TOOLS = [
    get_order,
    list_orders,
    track_shipment,
    cancel_order,
    issue_refund,
    get_refund_status,
    start_return,
    change_address,
    get_customer,
    search_products,
    check_stock,
    search_help,
    get_invoice,
    check_coupon,
    create_ticket,
]
