"""For uWSGI: GET /N answers with the SHA-256 of the first N squares, sorted as text."""
import hashlib

NAMED_SIZES = {"small": 40, "large": 50000}


def application(request, respond):
    size = request["PATH_INFO"][1:]
    squares = sorted(str(number * number) for number in range(NAMED_SIZES.get(size) or int(size)))
    body = hashlib.sha256(",".join(squares).encode()).hexdigest().encode()
    respond("200 OK", [("Content-Length", str(len(body)))])
    return [body]
