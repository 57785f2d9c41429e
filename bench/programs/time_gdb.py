# Runs inside gdb at a crash. Prints when it began, and how long a reverse-stepi takes there and in mid-window.
import time

import gdb

STEPS = 300

print("prompt", time.time())
seconds = []
for moment in ("crash", "35s"):
    gdb.execute("monitor goto " + moment, to_string=True)
    for step in range(STEPS):
        start = time.monotonic()
        gdb.execute("reverse-stepi", to_string=True)
        seconds.append(time.monotonic() - start)
print(f"mean step {sum(seconds) / len(seconds):.6f}")
