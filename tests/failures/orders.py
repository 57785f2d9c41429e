"""Takes one order a line, and logs what goes wrong without ending."""
import os
import sys
import threading
import time
import traceback


def price(user):
    return user[user.get("by", "plan")]


def fail_quietly():
    try:
        price({"by": "coupon"})
    except KeyError:
        pass


def share(total, parts):
    return total // parts


def serve(order):
    if order == "price":
        price({"id": 7})
    elif order == "share":
        share(10, 0)
    elif order == "split":
        os.write(1, b"pan")
        time.sleep(0.6)
        os.writev(os.dup(1), [b"i", b"c: in pieces\n"])
    elif order == "flood":
        for _ in range(2000):
            os.write(1, b"x" * 9999 + b"\n")
    elif order == "child" and os.fork() == 0:
        os.write(2, b"FATAL in a child\n")
        os._exit(0)


for line in sys.stdin:
    if line.strip() == "die":
        price({})
    try:
        serve(line.strip())
    except (KeyError, ZeroDivisionError):
        bystander = threading.Thread(target=fail_quietly)
        bystander.start()
        bystander.join()
        traceback.print_exc()
    print("served", line.strip(), flush=True)
