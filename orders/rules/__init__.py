"""The business rules, as plain functions over records. Every store uses them."""
