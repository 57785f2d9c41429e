"""Usage: customers.py PORT. Asks the shop for quotes. A few have typing errors, and the last has only free items."""
import random
import sys
from http.client import HTTPConnection


def ask(item, quantity, free):
    connection = HTTPConnection("127.0.0.1", int(sys.argv[1]))
    try:
        connection.request("GET", f"/quote?item={item}&quantity={quantity}&free={free}")
        connection.getresponse().read()
    except ConnectionError:
        sys.exit()
    finally:
        connection.close()


for _ in range(2000):
    (item,) = random.choices(["tea", "mug", "kettle", "cofee"], [40, 30, 29, 1])
    (quantity,) = random.choices([2, 3, 5, "two"], [40, 30, 29, 1])
    ask(item, quantity, random.randrange(2))
ask("mug", 3, 3)
