"""One real kill. `make chaos` does hundreds, and leaves the clock alone."""

from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.faults.chaos.boundaries import PROVIDER_PAID
from tests.faults.chaos.cluster import open_cluster
from tests.faults.chaos.customers import Customer, plan_visits
from tests.faults.chaos.verdict import UNFINISHED, judge
from tests.servers import wait_for

LONG_AGO = "'2020-01-01 00:00:00'"


def test_a_server_killed_just_after_the_provider_paid_pays_once_and_sends_the_receipt(tmp_path):
    """Field fault 7."""
    [visit] = visits = plan_visits(1)
    with (
        open_cluster(tmp_path, visits, "--hurry") as cluster,
        httpx2.Client(base_url=cluster.url, timeout=60) as http,
        ThreadPoolExecutor() as pool,
    ):
        customer = pool.submit(Customer(http, visit).play)
        cluster.kill(PROVIDER_PAID)
        assert len(cluster.stripe.refunds) == 1
        assert "order 10001: payments and receipts differ" in judge(cluster, visits).violations

        cluster.sql(f"UPDATE support_action SET started_at = {LONG_AGO}")
        cluster.sql(f"UPDATE support_conversation SET lease_until = {LONG_AGO}")
        cluster.sql(f"UPDATE orders_transfer SET checked_at = {LONG_AGO}")
        customer.result()
        wait_for(lambda: not cluster.sql(UNFINISHED), 60)
        verdict = judge(cluster, visits)
        assert verdict.violations == []
        assert (verdict.counts["payments at the provider"], verdict.counts["receipts"]) == (1, 1)

        [refund] = cluster.stripe.refunds.values()
        cluster.stripe.refunds["re_again"] = refund
        assert "order 10001: paid more than once" in judge(cluster, visits).violations
