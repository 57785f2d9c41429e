"""For uWSGI: GET /N answers with the SHA-256 of the first N squares, sorted as text."""
import hashlib


def application(request, respond):
    squares = sorted(str(number * number) for number in range(int(request["PATH_INFO"][1:])))
    body = hashlib.sha256(",".join(squares).encode()).hexdigest().encode()
    respond("200 OK", [("Content-Length", str(len(body)))])
    return [body]
