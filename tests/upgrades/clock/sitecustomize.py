"""Sets the clock of any Python that starts with this folder on its path."""

import os
import time

import time_machine

time_machine.travel(time.time() + float(os.environ["COUNTERHAND_TEST_CLOCK_SHIFT"])).start()
