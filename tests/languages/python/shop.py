"""A Flask service that stops at an error that it does not expect, so that its supervisor starts it afresh."""
import os
import sys
import traceback

from flask import Flask, request

app = Flask(__name__)
PRICES = {"free": 0, "team": 12}


def price(user):
    return PRICES[user["plan"]]  # the throw


@app.get("/price")
def quote():
    user = {"id": int(request.args["id"]), "plan": request.args["plan"]}
    return {"price": price(user)}


@app.errorhandler(Exception)
def give_up(error):
    traceback.print_exception(error)
    os._exit(1)


app.run("127.0.0.1", int(sys.argv[1]))
