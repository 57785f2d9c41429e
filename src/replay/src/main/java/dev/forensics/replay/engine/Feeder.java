package dev.forensics.replay.engine;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.syscall.SyscallTable;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.util.OptionalInt;

/** Hands runs of calls and clock reads to the replay agent (feed.c), which answers them from inside the process. */
final class Feeder {
    private static final long FEED = Abi.DATA_START;

    private Feeder() {}

    /** Empties the feed, so that the agent hands back at the next call. */
    static void starve(ReplayProcess process) {
        process.memory().writeLong(FEED + Abi.FEED_AT_END, 0);
    }

    /** Runs the thread up to its next call, without answering it. */
    static void reach(ReplayProcess process, ReplayThread thread) {
        if (!thread.isAtCall()) {
            stopAtCall(thread, process.run(thread, thread.registers()));
        }
    }

    private static void stopAtCall(ReplayThread thread, Arrival arrival) {
        thread.moveTo(arrival.registers(), true);
        if (arrival.stop() instanceof Stop.Signalled) {
            throw new Diverged(
                    arrival.registers().pc(),
                    "a call was due, but the program " + arrival.stop().describe());
        }
    }

    /**
     * Plays the events between two offsets, the last of which is a call or a clock read. It counts those that it played.
     * If the trap handler cuts the run short, it returns the offset of the first event that was not played. With {@code runsOn}, the
     * thread goes on to its next call, which saves {@link #reach} a stop.
     */
    static OptionalInt feed(
            ReplayProcess process,
            ReplayThread thread,
            byte[] events,
            int start,
            int end,
            long[] clocks,
            int count,
            boolean runsOn,
            TrapHandler trapHandler) {
        ProcessMemory memory = process.memory();
        ByteBuffer state = ProcessMemory.littleEndian(Abi.FEED_SIZE)
                .putLong(Abi.FEED_AT_END, end - start)
                .putLong(Abi.FEED_AT_RUNS_ON, runsOn ? 1 : 0);
        for (int slot = 0; slot < clocks.length; slot++) {
            state.putLong(Abi.FEED_AT_CLOCKS + slot * Long.BYTES, clocks[slot]);
        }
        memory.write(FEED, state.array());
        memory.write(Abi.FEED_START, events, start, end - start);
        Arrival arrival = process.run(thread, thread.isAtCall() ? intoAgent(thread.registers()) : thread.registers());
        boolean isStopped = false;
        boolean isShortened = false;
        while (!isStopped && !(arrival.stop() instanceof Stop.FeedStopped)) {
            if (arrival.stop() instanceof Stop.AtCall) {
                arrival = process.run(thread, intoAgent(arrival.registers()));
                continue;
            }
            TrapHandler.Verdict verdict = trapHandler.examine(arrival);
            if (verdict == TrapHandler.Verdict.NOT_MINE) {
                break;
            }
            if (verdict == TrapHandler.Verdict.STOP_AFTER_EVENT) {
                isShortened = true;
                memory.writeLong(FEED + Abi.FEED_AT_END, memory.readLong(FEED + Abi.FEED_AT_POSITION) + 1);
            }
            isStopped = verdict == TrapHandler.Verdict.STOP_HERE;
            arrival = isStopped ? arrival : process.run(thread, arrival.registers());
        }
        thread.moveTo(arrival.registers(), false);
        state = memory.readBuffer(FEED, Abi.FEED_SIZE);
        long position = state.getLong(Abi.FEED_AT_POSITION);
        if (runsOn && position == end - start) {
            process.countEvents(count);
            stopAtCall(thread, arrival);
            return OptionalInt.empty();
        }
        if (arrival.stop() instanceof Stop.FeedStopped && position == end - start) {
            process.countEvents(count);
            return isShortened ? OptionalInt.of(end) : OptionalInt.empty();
        }
        starve(process);
        EventCursor due = new EventCursor();
        int at = start;
        for (; at < end && due.read(events, at) && (at - start < position || !due.isFed()); at = due.end()) {
            process.countEvents(due.isFed() ? 1 : 0);
        }
        if (isStopped) {
            return OptionalInt.of(at);
        }
        if (isShortened
                && arrival.stop() instanceof Stop.FeedStopped
                && state.getLong(Abi.FEED_AT_STOP) == Abi.FEED_DONE) {
            return OptionalInt.of(start + (int) position);
        }
        throw explain(arrival, state, due);
    }

    private static Registers intoAgent(Registers atCall) {
        return CallingConvention.intoCallHandler(atCall, Abi.SYSCALL_ENTRY);
    }

    private static Diverged explain(Arrival arrival, ByteBuffer state, EventCursor due) {
        int number = due.callNumber();
        String recorded = SyscallTable.name(number);
        long pc = arrival.registers().pc();
        if (!(arrival.stop() instanceof Stop.FeedStopped)) {
            return new Diverged(
                    pc, recorded + " was due, but the program " + arrival.stop().describe());
        }
        if (state.getLong(Abi.FEED_AT_STOP) == Abi.FEED_OTHER_OUTPUT) {
            return new Diverged(
                    state.getLong(Abi.FEED_AT_ADDRESS),
                    "the " + state.getLong(Abi.FEED_AT_LENGTH) + " bytes that " + recorded
                            + " sends differ from the recording");
        }
        int actual = arrival.registers().callNumber();
        return new Diverged(
                pc,
                actual == number
                        ? recorded + " was called with other arguments, or from another place, than in the recording"
                        : recorded + " was due, but the program called " + SyscallTable.name(actual));
    }
}
