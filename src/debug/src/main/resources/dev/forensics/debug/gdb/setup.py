# Runs inside gdb, once it is connected to a replay.
import glob
import sys

import gdb


def forensics_load_printers():
    """This machine's own, since gdb's auto-loading is off."""
    for folder in sorted(glob.glob("/usr/share/gcc*/python/libstdcxx"))[:1]:
        sys.path.insert(0, folder.rpartition("/")[0])
        from libstdcxx.v6 import register_libstdcxx_printers

        register_libstdcxx_printers(None)


def forensics_ask(question):
    reply = gdb.execute("maintenance packet qforensics." + question, to_string=True)
    return int(reply.split('"')[-2] or "0", 16)


def forensics_forget_the_past():
    """After a jump, other libraries may be loaded, and a watchpoint's old value is not that of the moment before."""
    gdb.execute("sharedlibrary", to_string=True)
    for point in gdb.breakpoints():
        if point.expression and point.enabled:
            point.enabled = False
            point.enabled = True


def forensics_follow_jump():
    """The protocol cannot tell gdb that a stopped target has moved."""
    tid = forensics_ask("Jumped")
    if not tid:
        return
    for command in ("maintenance flush register-cache", "maintenance flush dcache", "info threads"):
        gdb.execute(command, to_string=True)
    for thread in gdb.selected_inferior().threads():
        if thread.ptid[1] == tid:
            thread.switch()
    forensics_forget_the_past()
    gdb.execute("frame 0")


def forensics_follow_landing(_stop):
    """A move over observed time is a jump too. The user may have connected gdb to another target since."""
    try:
        if forensics_ask("Landed"):
            forensics_forget_the_past()
    except gdb.error:
        pass


def forensics_name_thread():
    """A backward step or a monitor command names no thread, so the server takes the last that gdb read from. Any read will do."""
    try:
        gdb.selected_inferior().read_memory(0, 1)
    except gdb.error:
        pass


forensics_load_printers()
forensics_ask("Jumped")
gdb.events.stop.connect(forensics_follow_landing)
gdb.execute("define hookpost-monitor\npython forensics_follow_jump()\nend")
# The reverse commands run these too.
for forensics_command in ("step", "stepi", "next", "nexti", "finish", "monitor"):
    gdb.execute("define hook-%s\npython forensics_name_thread()\nend" % forensics_command)
