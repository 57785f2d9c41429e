"""Two threads take two locks in opposite orders. A third exits once they and the main thread all sleep."""
import os
import sys
import threading
import time

accounts, ledger = threading.Lock(), threading.RLock()
both = threading.Barrier(2)


def pay():
    with accounts:
        both.wait()
        with ledger:
            pass


def audit():
    with ledger:
        both.wait()
        accounts.acquire()


def watch():
    def places():
        return {frame.f_code.co_name for frame in sys._current_frames().values()}

    while not {"pay", "audit"} <= places():
        time.sleep(0.05)
    time.sleep(1)
    os._exit(0)


payer = threading.Thread(target=pay)
for thread in (payer, threading.Thread(target=audit), threading.Thread(target=watch)):
    thread.start()
payer.join()
