# Runs inside gdb for `forensics report`. Each line of stdin is [question, argument], and gets one line of JSON back.
import json
import os
import re
import sys

import gdb

MOST_FRAMES = 64
loaded = set()


def run(command):
    return gdb.execute(command, to_string=True)


def debug_directories(directories):
    # The core's stack is all there is of the process, so gdb must not look for files that it names.
    run("set sysroot /nonexistent")
    run("set confirm off")
    run("set print frame-arguments none")
    run("set print frame-info location")
    run("set debug-file-directory " + ":".join(directories + [gdb.parameter("debug-file-directory")]))


def modules(wanted):
    """Each is a file's name and how far it was moved."""
    wanted = {(name, bias % 2**64) for name, bias in wanted}
    for name, bias in loaded - wanted:
        attempt(run, "remove-symbol-file " + name)
    for module in sorted(wanted - loaded):
        with_downloads(lambda: attempt(run, "add-symbol-file %s -o %#x" % module), module[0])
    loaded.clear()
    loaded.update(wanted)


def describe(frame):
    place = frame.find_sal()
    known = place.symtab is not None and place.line > 0
    return {
        "pc": "%x" % frame.pc(),
        "function": attempt(frame.name),
        "file": attempt(place.symtab.fullname) if known else None,
        "line": place.line if known else None,
        "signal": frame.type() == gdb.SIGTRAMP_FRAME,
    }


def stack(core):
    attempt(run, "core-file " + core)
    frames = []
    frame = attempt(gdb.newest_frame)
    while frame is not None and len(frames) < MOST_FRAMES:
        frames.append(attempt(describe, frame))
        frame = None if attempt(frame.name) == "main" else attempt(frame.older)
    attempt(run, "core-file")
    return [frame for frame in frames if frame]


def frames_at(address):
    """Without a core. The symbol of an inlined function has the file and the line of its call."""
    pc = int(address, 16)
    place = gdb.find_pc_line(pc)
    source, line = place.symtab, place.line
    frames = []
    try:
        block = gdb.block_for_pc(pc)
    except RuntimeError:
        block = None
    while block is not None and len(frames) < MOST_FRAMES:
        if block.function is not None:
            known = source is not None and line > 0
            name = block.function.print_name
            frames.append({"function": name, "file": source.fullname() if known else None, "line": line})
            source, line = block.function.symtab, block.function.line
        block = block.superblock
    return frames or [{"function": re.sub(r"\+\d+$", "", symbol(address) or "") or None}]


def callers(question):
    """The named registers of each frame that a real call left, up to a signal's."""
    core, names = question
    attempt(run, "core-file " + core)
    frames = []
    frame = attempt(gdb.newest_frame)
    while frame is not None and frame.type() != gdb.SIGTRAMP_FRAME and len(frames) < MOST_FRAMES:
        if frame.type() == gdb.NORMAL_FRAME:
            values = {name: attempt(lambda name: "%x" % (int(frame.read_register(name)) % 2**64), name) for name in names}
            frames.append({name: value for name, value in values.items() if value})
        frame = attempt(frame.older)
    attempt(run, "core-file")
    return frames[1:]


def symbol(address):
    text = run("info symbol %#x" % int(address, 16))
    return text.split(" in section ")[0].replace(" + ", "+") if " in section " in text else None


def functions(names):
    values = [attempt(lambda name: int(gdb.parse_and_eval("(unsigned long) &'%s'" % name)), name) for name in names]
    return ["%x" % value for value in values if value and "@plt" not in (symbol("%x" % value) or "")]


def type_name(mangled):
    return run("demangle -l c++ _ZTI" + mangled).strip().replace("typeinfo for ", "", 1)


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except (gdb.error, UnicodeError):
        return None


def serve():
    # Whatever gdb prints by itself may quote the recorded program, and must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    own = (debug_directories, modules, stack, frames_at, callers, symbol, functions, type_name)
    questions = {action.__name__: action for action in own + DOWNLOAD_QUESTIONS + SCOPE_QUESTIONS}
    for line in sys.stdin.buffer:
        question, argument = json.loads(line)
        print(json.dumps(attempt(questions[question], argument)), file=answers, flush=True)


serve()
