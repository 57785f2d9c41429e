package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.ADD_KEY;
import static dev.forensics.trace.syscall.SyscallNumbers.CAPGET;
import static dev.forensics.trace.syscall.SyscallNumbers.CAPSET;
import static dev.forensics.trace.syscall.SyscallNumbers.GETEGID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETEUID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETGID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETGROUPS;
import static dev.forensics.trace.syscall.SyscallNumbers.GETRESGID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETRESUID;
import static dev.forensics.trace.syscall.SyscallNumbers.GETUID;
import static dev.forensics.trace.syscall.SyscallNumbers.KEYCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.LANDLOCK_ADD_RULE;
import static dev.forensics.trace.syscall.SyscallNumbers.LANDLOCK_CREATE_RULESET;
import static dev.forensics.trace.syscall.SyscallNumbers.LANDLOCK_RESTRICT_SELF;
import static dev.forensics.trace.syscall.SyscallNumbers.LSM_GET_SELF_ATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.LSM_LIST_MODULES;
import static dev.forensics.trace.syscall.SyscallNumbers.LSM_SET_SELF_ATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.REQUEST_KEY;
import static dev.forensics.trace.syscall.SyscallNumbers.SECCOMP;
import static dev.forensics.trace.syscall.SyscallNumbers.SETFSGID;
import static dev.forensics.trace.syscall.SyscallNumbers.SETFSUID;
import static dev.forensics.trace.syscall.SyscallNumbers.SETGID;
import static dev.forensics.trace.syscall.SyscallNumbers.SETGROUPS;
import static dev.forensics.trace.syscall.SyscallNumbers.SETREGID;
import static dev.forensics.trace.syscall.SyscallNumbers.SETRESGID;
import static dev.forensics.trace.syscall.SyscallNumbers.SETRESUID;
import static dev.forensics.trace.syscall.SyscallNumbers.SETREUID;
import static dev.forensics.trace.syscall.SyscallNumbers.SETUID;

import java.util.List;

/** Calls about identity, capabilities, keys and sandboxes. */
final class CredentialCalls {
    static final String FILTER_LIMIT =
            "The kernel gets a filter with [a prefix](../SECURITY.md#a-programs-own-sandbox).";

    private CredentialCalls() {}

    static List<Row> rows() {
        return List.of(
                plain(GETUID, "getuid()"),
                plain(GETEUID, "geteuid()"),
                plain(GETGID, "getgid()"),
                plain(GETEGID, "getegid()"),
                plain(SETUID, "setuid(int uid)"),
                plain(SETGID, "setgid(int gid)"),
                plain(SETREUID, "setreuid(int real, int effective)"),
                plain(SETREGID, "setregid(int real, int effective)"),
                plain(SETRESUID, "setresuid(int real, int effective, int saved)"),
                plain(SETRESGID, "setresgid(int real, int effective, int saved)"),
                plain(GETRESUID, "getresuid(out real, out effective, out saved)")
                        .fixed("real", Layout.INT)
                        .fixed("effective", Layout.INT)
                        .fixed("saved", Layout.INT),
                plain(GETRESGID, "getresgid(out real, out effective, out saved)")
                        .fixed("real", Layout.INT)
                        .fixed("effective", Layout.INT)
                        .fixed("saved", Layout.INT),
                plain(SETFSUID, "setfsuid(int uid)"),
                plain(SETFSGID, "setfsgid(int gid)"),
                plain(GETGROUPS, "getgroups(int count, out groups)").result("groups", "count", Layout.INT),
                plain(SETGROUPS, "setgroups(int count, pointer groups)"),
                // Both replace an unknown version in the header by their own. The obsolete version 1 fills half of the
                // data.
                plain(CAPGET, "capget(out header, out data)")
                        .fixed("header", Layout.INT)
                        .evenOnFailure()
                        .ifWritable()
                        .fixed("data", Layout.CAPABILITIES)
                        .ifWritable(),
                plain(CAPSET, "capset(out header, pointer data)")
                        .fixed("header", Layout.INT)
                        .evenOnFailure()
                        .ifWritable(),
                plain(ADD_KEY, "add_key(string type, string description, in payload, size, int keyring)"),
                blocks(REQUEST_KEY, "request_key(string type, string description, string callout, int keyring)"),
                fallback(KEYCTL, "keyctl(int operation, hex second, hex third, hex fourth, hex fifth)"),
                fallback(SECCOMP, "seccomp(uint operation, flags, pointer argument)")
                        .variants("operation", seccompOperations()),
                plain(LANDLOCK_CREATE_RULESET, "landlock_create_ruleset(pointer attributes, size, flags)"),
                plain(LANDLOCK_ADD_RULE, "landlock_add_rule(fd, int type, pointer attributes, flags)"),
                plain(LANDLOCK_RESTRICT_SELF, "landlock_restrict_self(fd, flags)"),
                fallback(LSM_GET_SELF_ATTR, "lsm_get_self_attr(uint attribute, out context, out size, flags)"),
                plain(LSM_SET_SELF_ATTR, "lsm_set_self_attr(uint attribute, pointer context, uint size, flags)"),
                fallback(LSM_LIST_MODULES, "lsm_list_modules(out ids, out size, flags)"));
    }

    /** The ioctl requests with which a supervisor answers the calls of a filtered process. */
    static List<Row> listenerRequests() {
        return List.of(
                blocks(0xc0502100, "SECCOMP_IOCTL_NOTIF_RECV(out notification)")
                        .fixed("notification", Layout.SECCOMP_NOTIF),
                plain(0xc0182101, "SECCOMP_IOCTL_NOTIF_SEND(pointer response)"),
                plain(0x40082102, "SECCOMP_IOCTL_NOTIF_ID_VALID(pointer id)"),
                // Waits until the other process has taken the descriptor.
                blocks(0x40182103, "SECCOMP_IOCTL_NOTIF_ADDFD(pointer descriptor)"));
    }

    private static List<Row> seccompOperations() {
        return List.of(
                special(0, "SECCOMP_SET_MODE_STRICT").partial(FILTER_LIMIT),
                special(1, "SECCOMP_SET_MODE_FILTER(flags, pointer filter)").partial(FILTER_LIMIT),
                plain(2, "SECCOMP_GET_ACTION_AVAIL(flags, pointer action)"),
                plain(3, "SECCOMP_GET_NOTIF_SIZES(flags, out sizes)").fixed("sizes", Layout.SECCOMP_NOTIF_SIZES));
    }
}
