"""Goes through calls, generators, coroutines and C code in three threads, and prints its own stack now and then."""
import asyncio
import json
import os
import sys
import threading
import traceback


def mark():
    frames = reversed(traceback.extract_stack()[:-1])
    places = "|".join(f"{frame.name} ({os.path.basename(frame.filename)}:{frame.lineno})" for frame in frames)
    os.write(1, f"STACK {places}\n".encode())


def numbers(count):
    for number in range(count):
        mark()
        yield number


def descend(depth):
    return descend(depth - 1) if depth else mark()


class Lazy:
    def __init__(self):
        mark()

    @property
    def value(self):
        return sorted(numbers(2), key=lambda number: descend(number) or number)


async def fetch():
    await asyncio.sleep(0)
    try:
        json.loads("{")
    except ValueError:
        mark()


async def gather():
    await asyncio.gather(fetch(), fetch())


def work():
    for turn in range(int(sys.argv[1])):
        json.dumps(Lazy(), default=lambda lazy: [each for each in lazy.value])
        descend(turn % 5)
        asyncio.run(gather())


threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads:
    thread.start()
work()
for thread in threads:
    thread.join()
