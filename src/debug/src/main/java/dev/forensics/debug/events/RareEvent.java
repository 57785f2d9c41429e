package dev.forensics.debug.events;

import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.x86.code.OutsideInstruction;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/** The words for an event that is no call. {@link DecodedEvent} explains the fields. */
record RareEvent(String kind, String name, String text) {
    private static final Set<Integer> FAULTS =
            Set.of(Signals.SIGSEGV, Signals.SIGBUS, Signals.SIGFPE, Signals.SIGILL, Signals.SIGTRAP);

    /** The others only serve the replay. */
    static boolean isShown(int tag) {
        return switch (tag) {
            case EventTag.SIGNAL,
                    EventTag.INSTRUCTION,
                    EventTag.THREAD_START,
                    EventTag.THREAD_END,
                    EventTag.FORK,
                    EventTag.PROCESS_END -> true;
            default -> false;
        };
    }

    /** Of an event that {@link #isShown}. */
    static RareEvent of(Event event) {
        if (event instanceof Event.Signal signal) {
            return signal(signal);
        } else if (event instanceof Event.Instruction instruction) {
            return instruction(instruction);
        } else if (event instanceof Event.ThreadStart start) {
            return note("thread_start", "thread " + start.thread().tid() + " starts");
        } else if (event instanceof Event.ThreadEnd end) {
            return note("thread_end", "thread " + end.tid() + " ends");
        } else if (event instanceof Event.Fork fork) {
            return note("process_start", "process " + fork.pid() + " starts");
        }
        return note("process_end", describe((Event.ProcessEnd) event));
    }

    static RareEvent of(ObservedEvent.Signal signal) {
        // Only the kernel's codes are positive.
        boolean isFault = signal.code() > 0 && FAULTS.contains(signal.number());
        return signal(new Event.Signal(
                isFault ? Event.SignalOrigin.FAULT : Event.SignalOrigin.HERE,
                signal.fatal(),
                signal.number(),
                signal.code(),
                signal.address(),
                signal.registers()));
    }

    /** Of a process whose stream does not tell of it. */
    static RareEvent of(Manifest.End end) {
        Event.EndKind kind = switch (end.kind()) {
            case Manifest.End.EXIT -> Event.EndKind.EXIT;
            case Manifest.End.SIGNAL -> Event.EndKind.SIGNAL;
            default -> Event.EndKind.LEFT;
        };
        return of(new Event.ProcessEnd(0, kind, end.code()));
    }

    private static RareEvent signal(Event.Signal signal) {
        String name = Signals.name(signal.number());
        String address = signal.origin() == Event.SignalOrigin.HERE ? "" : ", address " + Quoting.hex(signal.address());
        return new RareEvent(
                "signal",
                name,
                "--- " + name + " at pc " + Quoting.hex(signal.registers().pc()) + address
                        + (signal.fatal() ? ", fatal" : "") + " ---");
    }

    private static RareEvent instruction(Event.Instruction instruction) {
        String values = instruction.values().stream().map(Quoting::hex).collect(Collectors.joining(", "));
        String name = Arrays.stream(OutsideInstruction.values())
                .filter(kind -> kind.code() == instruction.kind())
                .map(OutsideInstruction::label)
                .findFirst()
                .orElse(
                        instruction.isProbeReturn()
                                ? "uretprobe"
                                : instruction.isForeignCall() ? "int80" : "instruction");
        return new RareEvent(
                "instruction", name, name + " at pc " + Quoting.hex(instruction.pc()) + " = [" + values + "]");
    }

    private static RareEvent note(String name, String text) {
        return new RareEvent("note", name, "+++ " + text + " +++");
    }

    private static String describe(Event.ProcessEnd end) {
        return switch (end.kind()) {
            case EXIT -> "exited with " + end.code();
            case SIGNAL -> "killed by " + Signals.name(end.code());
            case EXEC -> "replaced by exec";
            case LEFT -> "left the recording";
        };
    }
}
