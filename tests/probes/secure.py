"""A server that dies of one request. It is its own client, and with a certificate they speak TLS."""
import asyncio
import json
import os
import socket
import ssl
import sys
import time

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
style, certificate = sys.argv[1:]
listener = socket.create_server(("127.0.0.1", 0))


def request(plan):
    body = json.dumps({"plan": plan, "notes": "x" * 3000})
    return f"POST /{plan} HTTP/1.1\r\nX-Long: {'y' * 300}\r\ntraceparent: {TRACE}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def ask():
    connection = socket.create_connection(listener.getsockname())
    if certificate:
        connection = ssl.create_default_context(cafile=certificate).wrap_socket(connection, server_hostname="localhost")
    print(connection.getsockname()[1], flush=True)
    for _ in range(20):
        connection.sendall(request("free"))
        connection.recv(100)
    rest = request("free") + request("gold")
    connection.sendall(rest[:-2000])
    connection.recv(100)
    time.sleep(0.05)
    connection.sendall(rest[-2000:])
    connection.recv(100)


def answer(head, body):
    return b"HTTP/1.1 200 OK\r\nPrice: %d\r\n\r\n" % {"free": 0}[json.loads(body)["plan"]]


def length_in(head):
    return int(head.split(b"Content-Length: ")[1])


async def serve_in_tasks():
    connected = asyncio.Queue()
    await asyncio.start_server(lambda *ends: connected.put_nowait(ends), sock=listener, ssl=context)
    reader, writer = await connected.get()
    while head := await reader.readuntil(b"\r\n\r\n"):
        writer.write(answer(head, await reader.readexactly(length_in(head))))


def serve_in_thread():
    connection = listener.accept()[0]
    stream = (context.wrap_socket(connection, server_side=True) if context else connection).makefile("rwb")
    while head := b"".join(iter(stream.readline, b"\r\n")):
        stream.write(answer(head, stream.read(length_in(head))))
        stream.flush()


if os.fork() == 0:
    try:
        ask()
    finally:
        os._exit(0)
context = None
if certificate:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
asyncio.run(serve_in_tasks()) if style == "tasks" else serve_in_thread()
