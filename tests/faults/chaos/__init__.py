"""`make chaos`: kills real processes under load, and then checks that nothing was lost or repeated.

cluster     a shop with its processes, and the way to have one killed
nursery     forks those processes, and forks them again
boundaries  the points between two steps at which a process kills itself
services    a PostgreSQL and a Redis of the run's own
customers   the load
storm       what is killed, and when
verdict     the check, from the tables and the provider's ledger alone
"""
