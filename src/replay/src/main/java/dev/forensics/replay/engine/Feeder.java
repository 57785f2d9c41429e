package dev.forensics.replay.engine;

import dev.forensics.agent.Abi;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.FedProcesses;
import dev.forensics.replay.process.Feed;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.syscall.SyscallTable;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Has the replay agents (feed.c) play one run of events from inside the processes. */
final class Feeder {
    private static final int OUTPUT_PIECE_BYTES = 1 << 20;

    private final GroupReplay group;
    private final RunSpan span;
    private final TrapHandler trapHandler;
    private final Feed feed;
    private boolean isShortened;
    private boolean isStoppedInProgram;

    Feeder(GroupReplay group, RunSpan span, TrapHandler trapHandler) {
        this.group = group;
        this.span = span;
        this.trapHandler = trapHandler;
        this.feed = group.sandbox.feed();
    }

    /** It leaves the group at the first event that was not played, also if it diverges there. */
    void play(long mostEvents) {
        RunPlan plan = new RunPlan(group, span, mostEvents, Integer.MAX_VALUE);
        plan.loadInto(feed);
        FedProcesses processes = group.sandbox.start(plan.slots);
        Arrival arrival;
        try (processes) {
            arrival = awaitEnd(processes);
        }
        boolean isEndedByAgent = arrival.stop() instanceof Stop.FeedStopped;
        if (isStoppedInProgram) {
            processes.stopped().runningThread().moveTo(arrival.registers(), false);
        }
        feed.readClocks(group.clocks);
        boolean isDone = isEndedByAgent && feed.stop() == Abi.FEED_DONE;
        boolean isWhole = isDone && !isShortened && feed.position() == plan.length();
        RunPlan played = isWhole ? plan : new RunPlan(group, span, mostEvents, feed.position());
        played.commit();
        passOn(played.outputs);
        boolean isLeftToReplayer = isEndedByAgent && feed.stop() == Abi.FEED_OTHER_SIGNAL;
        boolean hasGoneOn = feed.position() > 0 && (isDone || isLeftToReplayer);
        if (!hasGoneOn && !isStoppedInProgram) {
            throw explain(arrival);
        }
    }

    private Arrival awaitEnd(FedProcesses processes) {
        while (true) {
            Arrival arrival = processes.await();
            TrapHandler.Verdict verdict = arrival.stop() instanceof Stop.FeedStopped
                    ? TrapHandler.Verdict.NOT_MINE
                    : trapHandler.examine(arrival);
            isStoppedInProgram = verdict == TrapHandler.Verdict.STOP_HERE;
            if (isStoppedInProgram || verdict == TrapHandler.Verdict.NOT_MINE) {
                return arrival;
            }
            if (verdict == TrapHandler.Verdict.STOP_AFTER_EVENT) {
                isShortened = true;
                feed.endAfterNextEvent();
            }
            processes.goOn(arrival.registers());
        }
    }

    private void passOn(List<RunPlan.Output> outputs) {
        int at = 0;
        for (RunPlan.Output output : outputs) {
            group.observer.wroteOutput(
                    output.sequence(),
                    output.stream(),
                    output.unkept().isEmpty()
                            ? Stream.of(feed.output(at, output.length()))
                            : output.unkept().stream().flatMap(this::readSent));
            at += output.length();
        }
        if (!outputs.isEmpty()
                && group.processes().stream()
                        .flatMap(process -> process.threads().stream())
                        .noneMatch(ReplayThread::isSending)) {
            group.observer.outputSettled();
        }
    }

    private Stream<byte[]> readSent(EventCursor.Effect sent) {
        long address = sent.argument() < 0
                ? sent.address()
                : group.currentThread().registers().callArgument(sent.argument());
        return LongStream.iterate(0, done -> done < sent.length(), done -> done + OUTPUT_PIECE_BYTES)
                .mapToObj(done -> group.currentProcess().memory().read(address + done, (int)
                        Math.min(OUTPUT_PIECE_BYTES, sent.length() - done)));
    }

    private Diverged explain(Arrival arrival) {
        EventCursor due = group.reader.cursor();
        boolean isCall = group.reader.peek() && due.isFed();
        String recorded = isCall ? SyscallTable.name(due.callNumber()) : "a call";
        if (!(arrival.stop() instanceof Stop.FeedStopped)) {
            return new Diverged(
                    arrival.registers().pc(),
                    recorded + " was due, but the program " + arrival.stop().describe());
        }
        if (feed.stop() == Abi.FEED_OTHER_OUTPUT) {
            return new Diverged(
                    feed.differingAddress(),
                    "the " + feed.differingLength() + " bytes that " + recorded + " sends differ from the recording");
        }
        ReplayThread thread = group.currentThread();
        int actual = thread.registers().callNumber();
        return new Diverged(
                thread.registers().pc(),
                isCall && actual == due.callNumber()
                        ? recorded + " was called with other arguments, or from another place, than in the recording"
                        : recorded + " was due, but the program called " + SyscallTable.name(actual));
    }
}
