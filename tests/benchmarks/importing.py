"""Imports a real shop's order lines, laid out as a Shopify export: a tenth, and then all.

python -m tests.benchmarks.importing
"""

import csv
import gzip
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from decimal import Decimal
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

LINES = 541_909
MAX_MEGABYTES = 300
MAX_GROWTH = 1.3  # of the CPU time for one line, from a tenth to the whole
COUNTERHAND = Path(sys.executable).with_name("counterhand")


class Run(NamedTuple):
    lines: int
    imported: int
    left_out: int
    megabytes: float
    wall: float
    cpu: float
    locked: float


def source(data, count):
    with gzip.open(data / "online-retail/online_retail.csv.gz", "rt", newline="") as file:
        for row in islice(csv.DictReader(file), count):
            # The source books a refund as an invoice "C…" of negative quantities.
            refund = row["InvoiceNo"].startswith("C")
            quantity = int(float(row["Quantity"])) * (-1 if refund else 1)
            yield row, refund, quantity, round(Decimal(row["UnitPrice"]), 2)


def lay_out(data, count, path):
    totals = {}
    for row, _, quantity, price in source(data, count):
        totals[row["InvoiceNo"]] = totals.get(row["InvoiceNo"], 0) + max(quantity * price, 0)
    header = (data / "shopify/orders_header.csv").read_text().strip().split(",")
    with path.open("w", newline="") as file:
        export = csv.DictWriter(file, header)
        export.writeheader()
        for row, refund, quantity, price in source(data, count):
            customer, at = row["CustomerID"], f"{row['InvoiceDate']} +0000"
            cells = {
                "Name": f"#{row['InvoiceNo']}",
                "Email": f"{customer}@example.com" if customer.isdigit() else "",
                "Created at": at,
                "Lineitem quantity": quantity,
                "Lineitem name": row["Description"],
                "Lineitem price": price,
                "Lineitem sku": row["StockCode"],
            }
            if (total := totals.pop(row["InvoiceNo"], None)) is not None:
                cells |= {
                    "Financial Status": "refunded" if refund else "paid",
                    "Fulfillment Status": "unfulfilled" if refund else "fulfilled",
                    "Cancelled at" if refund else "Fulfilled at": at,
                    "Currency": "GBP",
                    "Total": total,
                    "Refunded Amount": total if refund else "0.00",
                    "Shipping Address1": "1 High Street",
                    "Shipping City": "Anytown",
                    "Shipping Country": row["Country"],
                }
            export.writerow(cells)


def measure(data, count):
    with TemporaryDirectory(prefix="counterhand-import-") as scratch:
        lay_out(data, count, export := Path(scratch, "orders.csv"))
        env = os.environ | {"COUNTERHAND_DATA_DIR": scratch, "DATABASE_URL": "", "REDIS_URL": ""}
        subprocess.run([COUNTERHAND, "migrate", "-v", "0"], env=env, check=True)
        start, saving_since, output = time.monotonic(), None, ""
        with subprocess.Popen(
            [COUNTERHAND, "import_data", export],
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as command:
            for line in command.stdout:
                if line.startswith("Saving"):
                    saving_since = saving_since or time.monotonic()
                output += "" if line.endswith("%\n") else line
            _, status, usage = os.wait4(command.pid, 0)
        end = time.monotonic()
        print(output)
        if status:
            sys.exit("The import failed.")
        with closing(sqlite3.connect(Path(scratch, "db.sqlite3"))) as database:
            [(imported,)] = database.execute("SELECT count(*) FROM orders_line")
    return Run(
        lines=count,
        imported=imported,
        left_out=sum(map(int, re.findall(r"left out, [^:]+: (\d+)", output))),
        megabytes=usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024),
        wall=end - start,
        cpu=usage.ru_utime + usage.ru_stime,
        locked=end - saving_since,
    )


def main():
    if not os.environ.get("COUNTERHAND_EVAL_DATA"):
        sys.exit("Set COUNTERHAND_EVAL_DATA to the folder that holds online-retail and shopify.")
    data = Path(os.environ["COUNTERHAND_EVAL_DATA"])
    tenth, whole = runs = [measure(data, count) for count in (LINES // 10, LINES)]
    print("   lines imported left out  peak MB   wall s    CPU s  saving s")
    for run in runs:
        print("{:8} {:8} {:8} {:8.0f} {:8.1f} {:8.1f} {:9.1f}".format(*run))
    growth = (whole.cpu / whole.lines) / (tenth.cpu / tenth.lines)
    print(f"CPU time for a line, the whole against a tenth: {growth:.2f}")
    misses = {
        "Lines are unaccounted for.": any(r.imported + r.left_out != r.lines for r in runs),
        f"It took {MAX_MEGABYTES} MB or more.": whole.megabytes >= MAX_MEGABYTES,
        "Time grew faster than the file.": growth > MAX_GROWTH,
    }
    sys.exit(" ".join(miss for miss, missed in misses.items() if missed) or 0)


if __name__ == "__main__":
    main()
