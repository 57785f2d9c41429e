package dev.forensics.debug.events;

import static dev.forensics.trace.syscall.SyscallNumbers.ACCEPT;
import static dev.forensics.trace.syscall.SyscallNumbers.ACCEPT4;
import static dev.forensics.trace.syscall.SyscallNumbers.BIND;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOSE;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOSE_RANGE;
import static dev.forensics.trace.syscall.SyscallNumbers.CONNECT;
import static dev.forensics.trace.syscall.SyscallNumbers.CREAT;
import static dev.forensics.trace.syscall.SyscallNumbers.DUP;
import static dev.forensics.trace.syscall.SyscallNumbers.DUP2;
import static dev.forensics.trace.syscall.SyscallNumbers.DUP3;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_CREATE;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_CREATE1;
import static dev.forensics.trace.syscall.SyscallNumbers.EVENTFD;
import static dev.forensics.trace.syscall.SyscallNumbers.EVENTFD2;
import static dev.forensics.trace.syscall.SyscallNumbers.FCNTL;
import static dev.forensics.trace.syscall.SyscallNumbers.GETSOCKNAME;
import static dev.forensics.trace.syscall.SyscallNumbers.INOTIFY_INIT;
import static dev.forensics.trace.syscall.SyscallNumbers.INOTIFY_INIT1;
import static dev.forensics.trace.syscall.SyscallNumbers.MEMFD_CREATE;
import static dev.forensics.trace.syscall.SyscallNumbers.OPEN;
import static dev.forensics.trace.syscall.SyscallNumbers.OPENAT;
import static dev.forensics.trace.syscall.SyscallNumbers.OPENAT2;
import static dev.forensics.trace.syscall.SyscallNumbers.PIDFD_OPEN;
import static dev.forensics.trace.syscall.SyscallNumbers.PIPE;
import static dev.forensics.trace.syscall.SyscallNumbers.PIPE2;
import static dev.forensics.trace.syscall.SyscallNumbers.SIGNALFD;
import static dev.forensics.trace.syscall.SyscallNumbers.SIGNALFD4;
import static dev.forensics.trace.syscall.SyscallNumbers.SOCKET;
import static dev.forensics.trace.syscall.SyscallNumbers.SOCKETPAIR;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMERFD_CREATE;

import dev.forensics.linux.abi.Errno;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a process's descriptors are: as the last checkpoint named them, and as calls have changed them since. */
final class DescriptorNames {
    private static final Set<Integer> CHANGING_CALLS = Set.of(
            OPEN,
            OPENAT,
            OPENAT2,
            CREAT,
            CLOSE,
            CLOSE_RANGE,
            DUP,
            DUP2,
            DUP3,
            FCNTL,
            PIPE,
            PIPE2,
            SOCKET,
            SOCKETPAIR,
            BIND,
            CONNECT,
            ACCEPT,
            ACCEPT4,
            GETSOCKNAME,
            EPOLL_CREATE,
            EPOLL_CREATE1,
            EVENTFD,
            EVENTFD2,
            TIMERFD_CREATE,
            SIGNALFD,
            SIGNALFD4,
            INOTIFY_INIT,
            INOTIFY_INIT1,
            MEMFD_CREATE,
            PIDFD_OPEN);
    private static final Set<String> DUPLICATING_COMMANDS = Set.of("F_DUPFD", "F_DUPFD_CLOEXEC");
    private static final int CLOSE_RANGE_CLOEXEC = 4;
    private static final int SOCKET_TYPE_MASK = 0xf;

    private final Map<Integer, String> names;

    DescriptorNames(Map<Integer, String> names) {
        this.names = new HashMap<>(names);
    }

    static boolean areChangedBy(int callNumber, long result) {
        return CHANGING_CALLS.contains(callNumber) && (result >= 0 || result == -Errno.EINPROGRESS);
    }

    DescriptorNames copy() {
        return new DescriptorNames(names);
    }

    @Nullable
    String of(int descriptor) {
        return names.get(descriptor);
    }

    /** Such as {@code 7<tcp 127.0.0.1:6379>}. */
    String label(int descriptor) {
        return descriptor + (names.containsKey(descriptor) ? "<" + names.get(descriptor) + ">" : "");
    }

    /** Returns whether the call's result is a new descriptor. */
    boolean follow(RecordedCall call) {
        if (!areChangedBy(call.number(), call.result())) {
            return false;
        }
        int first = call.integer(0);
        switch (call.number()) {
            case CLOSE -> names.remove(first);
            case CLOSE_RANGE ->
                names.keySet()
                        .removeIf(descriptor -> (call.integer(2) & CLOSE_RANGE_CLOEXEC) == 0
                                && descriptor >= first
                                && descriptor <= Integer.toUnsignedLong(call.integer(1)));
            case PIPE, PIPE2 -> namePair(call, 0, "pipe");
            case SOCKETPAIR -> namePair(call, 3, "unix");
            case BIND, GETSOCKNAME ->
                call.socketAddress(1).ifPresent(own -> names.put(first, transport(first) + " " + own + peer(first)));
            case CONNECT -> call.socketAddress(1).ifPresent(peer -> names.put(first, ownEnd(first) + " -> " + peer));
            default -> {
                boolean creates = call.number() != FCNTL
                        || DUPLICATING_COMMANDS.contains(call.row().name());
                if (creates) {
                    String name = nameOfResult(call);
                    names.compute((int) call.result(), (descriptor, old) -> name);
                }
                return creates;
            }
        }
        return false;
    }

    private @Nullable String nameOfResult(RecordedCall call) {
        int first = call.integer(0);
        return switch (call.number()) {
            case OPEN, CREAT -> call.path(0);
            case OPENAT, OPENAT2 -> {
                String path = call.path(1);
                yield path.startsWith("/") || !names.containsKey(first) ? path : names.get(first) + "/" + path;
            }
            case DUP, DUP2, DUP3, FCNTL -> names.get(first);
            case SOCKET -> socketKind(first, call.integer(1) & SOCKET_TYPE_MASK);
            case ACCEPT, ACCEPT4 ->
                ownEnd(first) + call.socketAddress(1).map(peer -> " <- " + peer).orElse("");
            case MEMFD_CREATE -> "memfd:" + call.path(0);
            default -> call.row().name().replaceAll("(_create|_init|_open)?\\d?$", "");
        };
    }

    private static String socketKind(int domain, int type) {
        return switch (domain) {
            case 1 -> "unix";
            case 2, 10 -> type == 1 ? "tcp" : type == 2 ? "udp" : "socket";
            default -> "socket";
        };
    }

    private void namePair(RecordedCall call, int argument, String name) {
        if (!call.memory().has(call.arguments()[argument], 2 * Integer.BYTES)) {
            return;
        }
        names.put(call.memory().readInt(call.arguments()[argument]), name);
        names.put(call.memory().readInt(call.arguments()[argument] + Integer.BYTES), name);
    }

    private String ownEnd(int descriptor) {
        return names.getOrDefault(descriptor, "socket").replaceFirst(" (<-|->) .*", "");
    }

    private String transport(int descriptor) {
        return ownEnd(descriptor).replaceFirst(" .*", "");
    }

    private String peer(int descriptor) {
        String name = names.getOrDefault(descriptor, "");
        String own = ownEnd(descriptor);
        return name.startsWith(own) ? name.substring(own.length()) : "";
    }
}
