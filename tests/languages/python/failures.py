"""Fails in the way that its argument names."""
import asyncio
import ctypes
import os
import socket
import sys
import threading
import time


class Cart:
    def __init__(self):
        self.owner = "ada"
        self.items = [1, 2]


class Point:
    __slots__ = ("x", "y")

    def __init__(self):
        self.x = -3


class PriceError(Exception):
    pass


def price(user):
    return user["plan"]  # the lookup


def uncaught():
    user = {"id": 7}
    try:
        price(user)
    finally:
        user["id"] = "changed since"


def values():
    plain = [None, True, -(2**70), 0.1, 1e22, 2.0, "it's \u00e9\u20ac\U0001f600\n", b"\xff\0", (1,), {3}, set(), bytearray(b"a")]
    os.write(1, repr(plain).encode())
    cart, point, huge = Cart(), Point(), list(range(10**5))
    loop = []
    loop.append(loop)
    shared = "in a cell"
    raise ValueError((lambda: shared)())


def chained():
    try:
        try:
            open("/nonexistent/prices")
        except OSError:
            price({})
    except KeyError as error:
        raise PriceError("no price") from error  # the wrapper


def exits():
    try:
        price({"id": 8})
    except KeyError:
        sys.exit(3)


def handled():
    def work():
        try:
            price({"id": 9})
        except KeyError:
            os._exit(4)

    threading.Thread(target=work).start()


def lingers():
    """Between the throw and the exit it sends on what it reads, and waits for a checkpoint."""
    try:
        price({"id": 11})
    except KeyError:
        source, sink = os.pipe()
        os.write(sink, b"a-marker".upper())
        os.write(1, os.read(source, 99))
        open("midpoint-reached", "w").close()
        while os.path.exists("midpoint-reached"):
            time.sleep(0.01)
        os._exit(7)


def hook():
    sys.excepthook = lambda kind, error, traceback: os._exit(5)
    price({"id": 10})


def caught():
    for number in range(30):
        try:
            price({"id": number}) if number % 3 else int(f"x{number}")  # the parse
        except (KeyError, ValueError):
            pass


def extension():
    """Python calls C, which calls Python, which calls C with a bad pointer, while another thread wants the GIL."""
    libc = ctypes.PyDLL(None)

    def compare(left, right):
        libc.usleep(300_000)
        libc.strlen(None)  # the bad pointer

    def tick():
        while True:
            time.sleep(0.01)

    # The other thread then stays in one wait, and gets no turn between the sleep and the fault.
    sys.setswitchinterval(600)
    threading.Thread(target=tick, daemon=True).start()
    try:
        price({})
    except KeyError:
        libc.qsort((ctypes.c_int * 2)(), 2, 4, ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare))


def hostile():
    text = "\x1b]0;title\x07</script><img src=x onerror=alert(1)>\u202e\n"
    raise type("\x1b[31mRed", (Exception,), {})(text)


def tasks():
    """The bad request is read first, and fails last, after more calls than a report decodes."""

    async def serve(reader, writer):
        request = await reader.readline()
        if b"bad" in request:
            bad_read.set()
            await others_read.wait()
            price({"request": request})
        others_read.set()
        await asyncio.Event().wait()  # the idle task

    async def main():
        server = await asyncio.start_server(guarded, "127.0.0.1", 0)
        clients = []
        for path in (b"/bad", b"/good"):
            clients.append(socket.create_connection(server.sockets[0].getsockname()))
            clients[-1].sendall(b"GET " + path + b" HTTP/1.1\r\n\r\n")
            await asyncio.sleep(0.05)
            if path == b"/bad":
                await bad_read.wait()
                with open("/dev/zero", "rb", 0) as zeros:
                    for _ in range(11_000):
                        zeros.read(1)
        await asyncio.sleep(60)

    async def guarded(reader, writer):
        try:
            await serve(reader, writer)
        except KeyError:
            os._exit(6)

    bad_read, others_read = asyncio.Event(), asyncio.Event()
    asyncio.run(main())


globals()[sys.argv[1]]()
