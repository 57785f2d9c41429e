"""Spreads its argument over all that a report shows, and fails."""
import asyncio
import os
import socket
import sys


def look_up(key):
    return {}[key]


def charge(key, number):
    try:
        look_up(key)
    except KeyError as missing:
        # In a printed traceback, these lines pass for a frame and a type.
        raise ValueError(f'{key} {number}\n  File "{key}", line 1, in {key}\n{key}: no') from missing  # THROW


async def serve(secret):
    waiting = asyncio.create_task(asyncio.sleep(600), name=os.environ["SECRET"])
    await asyncio.sleep(0)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())
        client.sendall(f"GET /pay/{secret} HTTP/1.1\r\nX-Key: {secret}\r\n\r\n".encode())
        server, _ = listener.accept()
        request = server.recv(200)
        print("signing with", secret, flush=True)
        charge(secret, int.from_bytes(secret.encode(), "little"))


asyncio.run(serve(sys.argv[1]))
