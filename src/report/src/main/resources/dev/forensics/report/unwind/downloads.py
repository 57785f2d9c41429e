# Debug files and sources from the servers in DEBUGINFOD_URLS. gdb reads this before stacks.py, which serves its questions.
import ctypes
import os
import time

import gdb

# The library's own default is 90 s, for each file.
timeout = os.environ.setdefault("DEBUGINFOD_TIMEOUT", "20")
patience = float(timeout) if timeout.isdigit() and int(timeout) > 0 else float("inf")
has_servers = bool(os.environ.get("DEBUGINFOD_URLS", "").strip())
silences = []


def unless_silent(download, has_arrived):
    """After one wait in vain, no server is asked again."""
    start = time.monotonic()
    download()
    if time.monotonic() - start >= patience and not has_arrived():
        silences.append(start)


def with_downloads(load, name):
    """They are on only meanwhile, or gdb would fetch the source of every frame, and give that copy's path as its file."""
    if silences or not has_servers:
        load()
        return
    attempt(run, "set debuginfod enabled on")
    unless_silent(load, lambda: any(each.owner == objfile_of(name) for each in gdb.objfiles()))
    attempt(run, "set debuginfod enabled off")


def objfile_of(name):
    return next((each for each in gdb.objfiles() if os.path.basename(each.filename) == name), None)


def has_given_up(_):
    return bool(silences)


def source(question):
    """By gdb's library, since gdb itself would take any local file that has the path which the incident names."""
    name, path = question
    owner = objfile_of(name)
    if silences or not has_servers or owner is None or owner.build_id is None:
        return None
    try:
        library = ctypes.CDLL("libdebuginfod.so.1")
    except OSError:
        return None
    library.debuginfod_begin.restype = ctypes.c_void_p
    client = ctypes.c_void_p(library.debuginfod_begin())
    copy = ctypes.c_char_p()

    def download():
        descriptor = library.debuginfod_find_source(
            client, owner.build_id.encode(), 0, path.encode(errors="replace"), ctypes.byref(copy)
        )
        if descriptor >= 0:
            os.close(descriptor)

    unless_silent(download, lambda: copy.value)
    library.debuginfod_end(client)
    return copy.value and os.fsdecode(copy.value)


DOWNLOAD_QUESTIONS = (has_given_up, source)
