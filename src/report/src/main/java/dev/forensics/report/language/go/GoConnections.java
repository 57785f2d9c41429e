package dev.forensics.report.language.go;

import dev.forensics.report.language.dwarf.Datum;
import dev.forensics.report.process.ProcessView;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Which accepted connection a goroutine works for. Goroutines move between threads, so a thread's last input says
 * nothing. A server's goroutine has the connection on its stack. One that works for a server is known by the answer that
 * the server waits for, or else by who started it.
 */
final class GoConnections {
    private static final Pattern METHOD = Pattern.compile("(?:.*/)?(\\w+)\\.\\(\\*(\\w+)\\)\\.\\w+");
    private static final int MOST_POINTERS = 4;
    private static final int MOST_VALUES = 400;
    private static final int MOST_ANCESTORS = 4;
    private static final int MOST_STACK_BYTES = 16 << 10;
    private static final int JOB_BYTES = 128;

    private final GoScheduler scheduler;
    private final ProcessView view;
    private int valuesLeft;

    GoConnections(GoScheduler scheduler) {
        this.scheduler = scheduler;
        view = scheduler.view();
    }

    Optional<Integer> servedBy(long goroutine, List<GoFrame> frames) {
        List<GoFrame.Compiled> stack = GoFrame.compiled(frames);
        return onStack(stack).or(() -> {
            List<Goroutine> all = Goroutine.all(scheduler);
            return ofAwaiting(goroutine, stack, all)
                    .or(() -> ofAncestor(goroutine, all))
                    .or(() -> ofStarter(goroutine, all));
        });
    }

    /** The outermost frame that has one decides, since the inner ones may deal with other connections. */
    private Optional<Integer> onStack(List<GoFrame.Compiled> stack) {
        for (int level = stack.size() - 1; level >= 0; level--) {
            GoFrame.Compiled frame = stack.get(level);
            List<Long> pointers = frame.livePointers(view);
            Optional<Integer> found = pointers.stream()
                    .flatMap(pointer -> ofSocket(view.readLong(pointer)).stream())
                    .findFirst()
                    .or(() -> ofReceiver(frame, pointers));
            if (found.isPresent()) {
                return found;
            }
        }
        return Optional.empty();
    }

    /** Such as the {@code *http.conn} of {@code serve}. It is the first argument. */
    private Optional<Integer> ofReceiver(GoFrame.Compiled frame, List<Long> pointers) {
        Matcher method = METHOD.matcher(frame.function().name);
        if (!method.matches() || !pointers.contains(view.readLong(frame.base()))) {
            return Optional.empty();
        }
        valuesLeft = MOST_VALUES;
        return scheduler
                .program()
                .pointerType(view, "*" + method.group(1) + "." + method.group(2))
                .flatMap(type -> valueAt(type, frame.base()).target())
                .flatMap(receiver -> inFields(receiver, 0));
    }

    /** Only what an interface holds is followed, as {@code net.Conn} is one, and the sockets' own types. */
    private Optional<Integer> inFields(GoValue value, int pointers) {
        if (valuesLeft-- < 0 || pointers > MOST_POINTERS) {
            return Optional.empty();
        }
        String type = value.type().name();
        if (type.equals("*net.netFD")) {
            return value.number().flatMap(this::ofSocket);
        } else if (value.is(GoType.Kind.STRUCT)) {
            return value.fields().stream()
                    .flatMap(field -> inFields(field, pointers).stream())
                    .findFirst();
        } else if (type.equals("net.Conn")) {
            return value.target().flatMap(held -> inFields(held.target().orElse(held), pointers + 1));
        }
        return type.matches("\\*(net\\.(TCP|Unix)|tls\\.)Conn")
                ? value.target().flatMap(target -> inFields(target, pointers + 1))
                : Optional.empty();
    }

    /** For what may be a {@code *net.netFD}. It is one if the poller's record of it has the same descriptor. */
    private Optional<Integer> ofSocket(long address) {
        Optional<GoValue> socket = scheduler
                .program()
                .pointerType(view, "*net.netFD")
                .filter(type -> view.isMapped(address))
                .flatMap(GoType::element)
                .map(type -> valueAt(type, address));
        long descriptor = numberAt(socket, "pfd", "Sysfd");
        long poller = numberAt(socket, "pfd", "pd", "runtimeCtx");
        boolean isSocket = descriptor >= 0
                && view.isMapped(poller)
                && scheduler.word(poller, "pollDesc.self") == poller
                && scheduler.word(poller, "pollDesc.fd") == descriptor;
        // A dialled one is marked as connected, and a listener has no peer.
        return isSocket && numberAt(socket, "isConnected") == 0 && numberAt(socket, "raddr") != 0
                ? Optional.of((int) descriptor)
                : Optional.empty();
    }

    private GoValue valueAt(GoType type, long address) {
        return new GoValue(scheduler.table(), view, type, Datum.inMemory(view, address));
    }

    private static long numberAt(Optional<GoValue> start, String... path) {
        Optional<GoValue> value = start;
        for (String name : path) {
            value = value.flatMap(each -> each.field(name));
        }
        return value.flatMap(GoValue::number).orElse(-1L);
    }

    /**
     * Little is live at a panic, so every word of the stack counts, and then the first words of what those point to, as
     * a job holds the channel for its answer. The nearest match wins, since a further one may be the next object's.
     */
    private Optional<Integer> ofAwaiting(long goroutine, List<GoFrame.Compiled> stack, List<Goroutine> all) {
        Map<Long, List<Goroutine>> awaiting = new HashMap<>();
        all.forEach(server -> answersAwaitedBy(server)
                .forEach(answer -> awaiting.computeIfAbsent(answer, unused -> new ArrayList<>())
                        .add(server)));
        long end = scheduler.stackEnd(goroutine);
        long start = stack.stream()
                .filter(frame ->
                        !GoStacks.isRuntime(frame.function().name) && scheduler.isOnStack(goroutine, frame.sp()))
                .mapToLong(GoFrame.Compiled::sp)
                .findFirst()
                .orElse(end);
        long[] words = LongStream.iterate(
                        Math.max(start, end - MOST_STACK_BYTES), at -> at < end, at -> at + Long.BYTES)
                .map(view::readLong)
                .filter(view::isMapped)
                .distinct()
                .toArray();
        for (int offset = -Long.BYTES; offset < JOB_BYTES; offset += Long.BYTES) {
            int distance = offset;
            List<Integer> descriptors = LongStream.of(words)
                    .mapToObj(word ->
                            awaiting.getOrDefault(distance < 0 ? word : view.readLong(word + distance), List.of()))
                    .filter(servers -> servers.size() == 1)
                    .flatMap(servers -> onStack(servers.get(0).compiled()).stream())
                    .distinct()
                    .toList();
            if (!descriptors.isEmpty()) {
                return only(descriptors);
            }
        }
        return Optional.empty();
    }

    /** In a select, a channel without data is rather the signal to stop, which everybody shares. */
    private Stream<Long> answersAwaitedBy(Goroutine server) {
        return server.waits().stream()
                .filter(wait -> wait.kind() == GoBlocking.Kind.GROUP
                        || (wait.kind() == GoBlocking.Kind.RECEIVE
                                && (server.waits().size() == 1
                                        || (short) scheduler.word(wait.address(), "hchan.elemsize") != 0)))
                .map(GoBlocking::address)
                .filter(address -> address != 0);
    }

    /** Since Go 1.21, a goroutine knows its parent. */
    private Optional<Integer> ofAncestor(long goroutine, List<Goroutine> all) {
        Optional<Long> parentAt = scheduler.program().optionalOffset(view, "g.parentGoid");
        long child = goroutine;
        for (int i = 0; parentAt.isPresent() && i < MOST_ANCESTORS; i++) {
            long id = view.readLong(child + parentAt.get());
            Optional<Goroutine> parent =
                    all.stream().filter(each -> each.id() == id).findFirst();
            Optional<Integer> found = parent.flatMap(each -> onStack(each.compiled()));
            if (parent.isEmpty() || found.isPresent()) {
                return found;
            }
            child = parent.get().address();
        }
        return Optional.empty();
    }

    /** Before that, the parent is the only server that is in the function with the {@code go} statement and waits. */
    private Optional<Integer> ofStarter(long goroutine, List<Goroutine> all) {
        return scheduler
                .table()
                .functionAt(scheduler.word(goroutine, "g.gopc") - 1)
                .filter(starter ->
                        scheduler.program().optionalOffset(view, "g.parentGoid").isEmpty())
                .flatMap(starter -> only(all.stream()
                        .filter(server ->
                                server.compiled().stream().anyMatch(frame -> frame.function().entry == starter.entry))
                        .toList()))
                .filter(server -> !server.waits().isEmpty())
                .flatMap(server -> onStack(server.compiled()));
    }

    private static <T> Optional<T> only(List<T> candidates) {
        return candidates.size() == 1 ? Optional.of(candidates.get(0)) : Optional.empty();
    }
}
