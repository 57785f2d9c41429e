# Runs inside gdb at a crash. Prints when it began, and how long it takes back to the write that put VALUE at ADDRESS.
import time

import gdb


def holds_value():
    return bytes(gdb.selected_inferior().read_memory(ADDRESS, len(VALUE))) == VALUE


print("prompt", time.time())
assert holds_value(), "the value is not there at the crash"
gdb.execute(f"watch -l *(char *){ADDRESS}", to_string=True)
# A JVM handles such faults itself.
gdb.execute("handle SIGSEGV nostop noprint pass", to_string=True)
stops = []
gdb.events.stop.connect(stops.append)
start = time.monotonic()
gdb.execute("reverse-continue", to_string=True)
assert isinstance(stops[-1], gdb.BreakpointEvent) and not holds_value(), "it did not stop before the write"
print("reached the write in", time.monotonic() - start)
