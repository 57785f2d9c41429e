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


def forensics_jumped_thread():
    """The thread whose turn it is after a 'monitor goto', else zero."""
    reply = gdb.execute("maintenance packet qforensics.Jumped", to_string=True)
    return int(reply.split('"')[-2] or "0", 16)


def forensics_follow_jump():
    """The protocol cannot tell gdb that a stopped target has moved."""
    tid = forensics_jumped_thread()
    if not tid:
        return
    for command in ("maintenance flush register-cache", "maintenance flush dcache", "info threads", "sharedlibrary"):
        gdb.execute(command, to_string=True)
    for thread in gdb.selected_inferior().threads():
        if thread.ptid[1] == tid:
            thread.switch()
    for point in gdb.breakpoints():
        if point.expression and point.enabled:
            # Makes a watchpoint forget its old value.
            point.enabled = False
            point.enabled = True
    gdb.execute("frame 0")


def forensics_name_thread():
    """A backward step names no thread, so the server takes the last that gdb read from. Any read will do."""
    try:
        gdb.selected_inferior().read_memory(0, 1)
    except gdb.error:
        pass


forensics_load_printers()
forensics_jumped_thread()
gdb.execute("define hookpost-monitor\npython forensics_follow_jump()\nend")
# The reverse commands run these too.
for forensics_command in ("step", "stepi", "next", "nexti", "finish"):
    gdb.execute("define hook-%s\npython forensics_name_thread()\nend" % forensics_command)
