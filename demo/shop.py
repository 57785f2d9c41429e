"""A small shop. It prints its port, and serves until one order in thousands ends it."""
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

PRICES = {"tea": 450, "mug": 1200, "kettle": 3900}


def unit_price(order):
    total = PRICES[order["item"]] * order["quantity"] + order["shipping"]
    return total // (order["quantity"] - order["free"])


def parse(query):
    fields = dict(parse_qsl(query))
    return {"item": fields["item"], "quantity": int(fields["quantity"]), "free": int(fields["free"]), "shipping": 490}


class Quotes(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            answer = str(unit_price(parse(urlsplit(self.path).query))).encode()
        except (KeyError, ValueError):
            self.send_error(400)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


class Shop(HTTPServer):
    def handle_error(self, request, client_address):
        raise


with Shop(("127.0.0.1", 0), Quotes) as shop:
    print(shop.server_port, flush=True)
    shop.serve_forever()
