package dev.forensics.debug.gdb.protocol;

import dev.forensics.debug.gdb.inferior.Halt;
import dev.forensics.debug.gdb.inferior.Inferior;
import dev.forensics.debug.gdb.inferior.MonitorCommands;
import dev.forensics.debug.gdb.inferior.ResumeRequest;
import dev.forensics.debug.gdb.inferior.TrapSet;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.debug.travel.Watchpoint;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The packets that choose threads and move the target, and the replies that say why it stopped. */
final class ExecutionPackets {
    private static final TravelStop NO_SIGNAL = new TravelStop.Signal(0, 0, 0, false);

    private final Inferior inferior;
    private final Consumer<byte[]> console;
    private Set<String> debuggerFeatures = Set.of();
    private Halt last;
    private boolean hasLanded;
    private Direction direction = Direction.FORWARD;
    private int selected;
    private int resumed = PacketArguments.NO_THREAD;

    ExecutionPackets(Inferior inferior, Consumer<byte[]> console) {
        this.inferior = inferior;
        this.console = console;
        this.last = inferior.present();
        this.selected = last.tid();
    }

    void setDebuggerFeatures(Set<String> features) {
        debuggerFeatures = features;
    }

    String idOf(int tid) {
        return (debuggerFeatures.contains("multiprocess+") ? "p" + Integer.toHexString(inferior.pid()) + "." : "")
                + Integer.toHexString(tid);
    }

    /** The thread whose registers are meant. */
    int selected() {
        return selected;
    }

    /** {@code Hg} and {@code Hc}. */
    String select(PacketArguments arguments) {
        boolean isForResuming = arguments.skip("c");
        int tid = (isForResuming ? arguments : arguments.after("g")).thread();
        if (isForResuming) {
            resumed = tid;
        } else {
            selected = tid == PacketArguments.NO_THREAD ? last.tid() : tid;
        }
        return Replies.OK;
    }

    Optional<TravelStop.Signal> signalOfSelectedThread() {
        return last.tid() == selected && last.stop() instanceof TravelStop.Signal signal
                ? Optional.of(signal)
                : Optional.empty();
    }

    /** For a target that has been moved by other means. */
    void noteJump() {
        last = inferior.present();
    }

    int stoppedThread() {
        return last.tid();
    }

    /** {@code c}, {@code s}, {@code bc} and {@code bs}. Unless one thread is to run alone, they do not say which steps. */
    String resume(Direction wanted, boolean isStep) {
        boolean isAlone = resumed != PacketArguments.NO_THREAD;
        return resume(new ResumeRequest(
                wanted, isAlone ? resumed : selected, isAlone, isStep ? ResumeRequest.Range.ONE_INSTRUCTION : null));
    }

    /** {@code vCont}. A signal to deliver is passed over, since the recording decides that. */
    String resumeByActions(PacketArguments arguments) {
        Set<Integer> named = new LinkedHashSet<>();
        ResumeRequest.Range step = null;
        int stepping = PacketArguments.NO_THREAD;
        do {
            ResumeRequest.Range action = readAction(arguments.after(";"));
            int tid = arguments.skip(":") ? arguments.thread() : PacketArguments.NO_THREAD;
            // The leftmost action for a thread counts.
            if (!named.contains(PacketArguments.NO_THREAD) && named.add(tid) && action != null && step == null) {
                step = action;
                stepping = tid;
            }
        } while (!arguments.isAtEnd());
        boolean isAlone = named.size() == 1 && !named.contains(PacketArguments.NO_THREAD);
        int tid = isAlone ? named.iterator().next() : stepping;
        return resume(
                new ResumeRequest(Direction.FORWARD, tid == PacketArguments.NO_THREAD ? selected : tid, isAlone, step));
    }

    /** Null for a continue. */
    private static ResumeRequest.@Nullable Range readAction(PacketArguments arguments) {
        if (arguments.skip("r")) {
            return new ResumeRequest.Range(
                    arguments.number(), arguments.after(",").number());
        } else if (arguments.skip("s")) {
            return ResumeRequest.Range.ONE_INSTRUCTION;
        } else if (arguments.skip("c")) {
            return null;
        }
        boolean isStep = arguments.skip("S");
        (isStep ? arguments : arguments.after("C")).number();
        return isStep ? ResumeRequest.Range.ONE_INSTRUCTION : null;
    }

    private String resume(ResumeRequest resume) {
        direction = resume.direction();
        try {
            if ((resume.step() != null || resume.isAlone())
                    && inferior.state().thread(resume.tid()).isEmpty()) {
                throw new ForensicsException(
                        "thread " + resume.tid() + " does not exist at this moment; choose another");
            }
            Halt halt = inferior.resume(resume, console);
            console.accept(
                    MonitorCommands.lines(inferior.remarksOn(direction, halt)).getBytes(StandardCharsets.UTF_8));
            hasLanded |= halt.stop() instanceof TravelStop.Landed;
            last = inTermsOfGdb(resume, halt);
        } catch (ForensicsException e) {
            console.accept(GdbSession.errorLine(e));
            // No signal, so that gdb stops without taking it for a step.
            int tid = inferior.state().thread(resume.tid()).isPresent()
                    ? resume.tid()
                    : inferior.present().tid();
            last = new Halt(NO_SIGNAL, tid);
        }
        return stopReply();
    }

    /**
     * The protocol has no word for a jump. After a trap's signal gdb would claim a breakpoint that happens to be at the new
     * pc, so a run stops with no signal. After any signal it would compare its software watchpoints, so a step meets the
     * end of the history. But that leaves a lone step off a breakpoint unfinished.
     */
    private Halt inTermsOfGdb(ResumeRequest resume, Halt halt) {
        if (!(halt.stop() instanceof TravelStop.Landed || halt.stop() instanceof TravelStop.EndOfExact)) {
            return halt;
        } else if (resume.step() != null && !resume.isAlone()) {
            return new Halt(new TravelStop.EndOfHistory(), halt.tid());
        }
        Halt present = inferior.present();
        boolean isCrash =
                present.stop() instanceof TravelStop.Signal signal && signal.fatal() && present.tid() == halt.tid();
        return isCrash ? present : new Halt(NO_SIGNAL, halt.tid());
    }

    /** Whether a move has jumped over observed time since this was last asked. */
    boolean takeLanding() {
        boolean result = hasLanded;
        hasLanded = false;
        return result;
    }

    /** It also selects the thread that stopped, as gdb assumes. */
    String stopReply() {
        selected = last.tid();
        TravelStop stop = last.stop();
        int signal = Signals.SIGTRAP;
        String reason = "";
        if (stop instanceof TravelStop.Signal received) {
            signal = received.number();
        } else if (stop instanceof TravelStop.Interrupted) {
            signal = Signals.SIGINT;
        } else if (stop instanceof TravelStop.EndOfHistory) {
            reason = direction == Direction.FORWARD ? "replaylog:end;" : "replaylog:begin;";
        } else if (stop instanceof TravelStop.Watch watch) {
            reason = (inferior.traps().watchesReadsAt(watch.address()) ? "awatch:" : "watch:")
                    + Long.toHexString(watch.address()) + ";";
        } else if (stop instanceof TravelStop.Breakpoint breakpoint) {
            String kind = inferior.traps().isHardware(breakpoint.address()) ? "hwbreak" : "swbreak";
            reason = debuggerFeatures.contains(kind + "+") ? kind + ":;" : "";
        }
        return "T" + HexFormat.of().toHexDigits((byte) GdbSignals.of(signal)) + reason + "thread:" + idOf(last.tid())
                + ";";
    }

    /** {@code Z} and {@code z}. The CPU cannot watch for reads alone, and gdb then asks for accesses. */
    String changeTrap(boolean isAdded, PacketArguments arguments) {
        long type = arguments.number();
        long address = arguments.after(",").number();
        int length = arguments.after(",").atMost(Integer.MAX_VALUE);
        TrapSet traps = inferior.traps();
        if (type == 0 || type == 1) {
            if (isAdded) {
                return Replies.okIf(traps.addBreakpoint(address, type == 1));
            }
            traps.removeBreakpoint(address, type == 1);
        } else if (type == 2 || type == 4) {
            // gdb ignores a write that changes nothing.
            Watchpoint watchpoint =
                    new Watchpoint(address, length, type == 2 ? Watchpoint.Kind.CHANGE : Watchpoint.Kind.ACCESS);
            if (isAdded) {
                return Replies.okIf(traps.add(watchpoint));
            }
            traps.remove(watchpoint);
        } else {
            return Replies.UNSUPPORTED;
        }
        return Replies.OK;
    }

    String passSignals(PacketArguments arguments) {
        Set<Integer> passed = new HashSet<>();
        arguments.after(":");
        while (!arguments.isAtEnd()) {
            passed.add(arguments.atMost(Integer.MAX_VALUE));
            PacketArguments.require(arguments.skip(";") || arguments.isAtEnd());
        }
        inferior.traps().stopAtSignals(signal -> !passed.contains(GdbSignals.of(signal)));
        return Replies.OK;
    }
}
