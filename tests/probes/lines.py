"""With an argument, it prints how often sys.settrace sees each line of exercise() and its helpers begin."""
import asyncio
import collections
import contextlib
import sys

LIMIT = 10**20


class Point:
    __slots__ = ("x", "y")


class User:
    kind = "member"

    def __init__(self, name):
        self.name = name
        self.home = Point()
        self.home.x = 1.5

    def greet(self, text, *rest, loud=False):
        plans = {"é": [1, (None,), b"\x00"], 7: True}
        closed = -(2**40)
        return lambda: (plans, closed)  # greeting


def evens(limit):
    for number in range(limit):
        if number % 2 == 0:
            yield number


async def pause():
    await asyncio.sleep(0)


def exercise(count):
    total = 0
    copy = total
    for number in evens(count):
        total += number
    while copy < 3:
        copy += 1
    try:
        with contextlib.nullcontext():
            total //= count % 3
    except ZeroDivisionError:
        total = -1
    return total


def trace(frame, event, _):
    if event == "line" and frame.f_code.co_filename == __file__:
        seen[frame.f_lineno] += 1
    return trace


seen = collections.Counter()
User("ann").greet("hi \x1b[2J", 1, 2)
sys.settrace(trace if len(sys.argv) > 1 else None)
for round in range(100):
    exercise(round)
asyncio.run(pause())
sys.settrace(None)
for line, count in sorted(seen.items()):
    print(line, count)
