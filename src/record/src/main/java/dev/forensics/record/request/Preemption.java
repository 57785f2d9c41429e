package dev.forensics.record.request;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.code.FreeGaps;
import dev.forensics.record.group.PageSample;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.probe.ReplacedReturns;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCodec;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.OutOfLineStep;
import dev.forensics.x86.code.ProbePlanner;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Takes the fingerprint of a thread that is stopped between events.
 *
 * <p>Execution is deterministic, so the first time that replay reaches the same whole state is the right time, or as
 * good as it. The whole state is the registers and the pages written since the last event, which are hashed. Comparing
 * hashes at every visit of the pc would be slow, so the fingerprint also names words that changed during the last
 * tick. Those are the counters that tell visits apart, and replay compares them inside the process.
 */
public final class Preemption {
    private static final int PAGE_BYTES = Kernel.PAGE_BYTES;
    private static final int MOST_SAMPLED_PAGES = ProcessMemory.MAX_PAGES_PER_READ;
    private static final long MOST_HASHED_BYTES = 16L << 20;
    private static final int MOST_WORDS = 256;
    private static final int STACK_PAGES = 2;
    private static final int MOST_POOR_PLACES = 16;
    private static final long TICK_NS = 4_000_000;

    private Preemption() {}

    static void prepare(RecordedProcess process, Request request) {
        long startNs = System.nanoTime();
        Registers registers = process.agent.thread(request.threadBlock()).registers();
        process.collectWrites();
        RangeSet shared = sharedWrites(process);
        RangeSet written =
                withoutClosedPages(process, process.pages.writtenSinceEvent().union(shared));
        RangeSet pages = choose(written, registers, (long) MOST_SAMPLED_PAGES * PAGE_BYTES);
        process.sample = new PageSample(pages, read(process, pages), shared, System.nanoTime() - startNs);
    }

    /** A process that runs alone has written no shared memory since its last event. */
    private static RangeSet sharedWrites(RecordedProcess process) {
        return process.slot.runsAlone() ? RangeSet.EMPTY : process.collectSharedWrites();
    }

    /** A mirror looks like a private page, and may have left a closed page in its place. */
    private static RangeSet withoutClosedPages(RecordedProcess process, RangeSet pages) {
        return process.slot.runsAlone() ? pages.minus(process.views.addresses()) : pages;
    }

    /** Where there are too many, the pages that the registers point at come first. */
    private static RangeSet choose(RangeSet written, Registers registers, long byteLimit) {
        if (written.byteCount() <= byteLimit) {
            return written;
        }
        RangeSet near = RangeSet.EMPTY;
        for (int register = 0; register < Registers.GENERAL_COUNT; register++) {
            long page = Kernel.pageStart(registers.get(register));
            near = near.union(written.within(
                    page,
                    page + (registers.get(register) == registers.stackPointer() ? STACK_PAGES : 1L) * PAGE_BYTES));
        }
        return near.union(written.minus(near).first(byteLimit - near.byteCount()));
    }

    private static ByteBuffer read(RecordedProcess process, RangeSet pages) {
        ByteBuffer content = ProcessMemory.littleEndian((int) pages.byteCount());
        process.memory.readPages(pages.pages(), content.array());
        return content;
    }

    static void preempt(RecordedProcess process, Request request) {
        long startNs = System.nanoTime();
        ThreadImage thread = process.agent.thread(request.threadBlock());
        long pc = thread.registers().pc();
        byte[] code = process.memory.read(pc, Encodings.LONGEST_INSTRUCTION);
        if (ProbePlanner.isRepeatedString(code)) {
            // Replay can only stop between instructions, so the agent finishes this one first.
            step(process, request, code, thread.registers());
            return;
        }
        if (process.sample == null) {
            // Another thread has used it up.
            prepare(process, request);
        }
        PageSample sample = process.sample;
        if (sample == null || !ProbePlanner.canProbe(code) || isInTrampoline(process.agent, pc)) {
            process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
            return;
        }
        if (hasUnknownReplacedReturn(process, request, thread.registers())) {
            // Its stack differs from replay's, so no fingerprint would match.
            process.group.observe(ObserveReason.UNSUPPORTED);
            process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
            return;
        }
        // A thread that has been stepped here has made few visits, and this very place was chosen.
        if (request.first() == 0 && isPoorPlace(process, pc)) {
            // Another tick would not do: some CPUs take nearly every interrupt of a short loop at one instruction.
            step(process, request, code, thread.registers());
            return;
        }
        Event.Preempt fingerprint = fingerprint(process, thread, sample);
        process.sample = null;
        if (process.rings.mayHaveUnknownChanges()) {
            process.group.observe(ObserveReason.ASYNCHRONOUS_IO);
            process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
            return;
        }
        process.pages.markMoment();
        if (process.mailbox.isWaitingFor(request)) {
            process.group.appendToRunOf(process, EventCodec.encode(fingerprint));
        }
        // The thread gets enough ticks before the next one to spend most of its time on its own work.
        process.mailbox.answer(request, Abi.ANSWER_DONE, 4 * (sample.costNs() + System.nanoTime() - startNs) / TICK_NS);
    }

    /** The agent asks again after the step, or else at its next tick. */
    private static void step(RecordedProcess process, Request request, byte[] code, Registers registers) {
        Optional<OutOfLineStep> step = OutOfLineStep.over(code, registers, () -> returnAddress(process, registers));
        if (step.isPresent() && process.memory.write(Abi.STEP_PAD, step.get().code())) {
            process.mailbox.answer(request, Abi.ANSWER_STEP, step.get().distance());
        } else {
            process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
        }
    }

    private static Optional<Long> returnAddress(RecordedProcess process, Registers registers) {
        long address = process.memory.readLong(registers.stackPointer());
        return process.memory.maps().stream()
                .filter(entry -> entry.isExecutable() && entry.contains(address))
                .findFirst()
                .map(entry -> address);
    }

    /** Without room for a probe, replay would have to stop at every visit. A few steps may find a better place. */
    private static boolean isPoorPlace(RecordedProcess process, long pc) {
        byte[] code = process.memory.read(pc, 2 * Encodings.LONGEST_INSTRUCTION);
        boolean isPoor = ProbePlanner.instructionLength(code) < Encodings.JUMP_BYTES
                && process.poorPlaces < MOST_POOR_PLACES
                && ProbePlanner.plan(pc, code, List.of(), new FreeGaps(process.memory.maps()))
                        .isEmpty();
        process.poorPlaces = isPoor ? process.poorPlaces + 1 : 0;
        return isPoor;
    }

    /** Reading all mappings takes long, so it is done only for a process that seems to have been probed. */
    private static boolean hasUnknownReplacedReturn(RecordedProcess process, Request request, Registers registers) {
        return (!process.probeMappings.isEmpty() || ReplacedReturns.hasTrampolineInUsualPlace(process.memory))
                && ReplacedReturns.in(process.memory, process.maps(), process.probeMappings)
                        .filter(returns -> returns.hasUnknown(request.threadBlock(), registers))
                        .isPresent();
    }

    private static boolean isInTrampoline(AgentMemory agent, long pc) {
        return agent.trampolineAreas().stream().anyMatch(area -> pc >= area && pc < area + Abi.TRAMPOLINE_AREA_BYTES);
    }

    private static Event.Preempt fingerprint(RecordedProcess process, ThreadImage thread, PageSample sample) {
        RangeSet lately = withoutClosedPages(process, process.collectWrites().union(sharedWrites(process)));
        RangeSet written = withoutClosedPages(
                process, process.pages.writtenSinceEvent().union(lately).union(sample.sharedWrites()));
        boolean isComplete = written.byteCount() <= MOST_HASHED_BYTES;
        RangeSet hashed = isComplete
                ? written
                : choose(lately, thread.registers(), MOST_HASHED_BYTES).union(sample.pages());
        // Replay gets what a pending request writes only with its completion.
        RangeSet lent = process.rings.lentBytes();
        RangeSet lentPages = lent.wholePages();
        isComplete &= hashed.intersection(lentPages).minus(lent).isEmpty();
        List<Event.Word> hashes = new ArrayList<>();
        long[] pages = process.withoutProbeMappings(hashed).minus(lentPages).pages();
        byte[] content = new byte[Math.min(pages.length, MOST_SAMPLED_PAGES) * PAGE_BYTES];
        for (int at = 0; at < pages.length; at += MOST_SAMPLED_PAGES) {
            long[] batch = Arrays.copyOfRange(pages, at, Math.min(pages.length, at + MOST_SAMPLED_PAGES));
            process.memory.readPages(batch, content);
            for (int i = 0; i < batch.length; i++) {
                hashes.add(new Event.Word(batch[i], EventCodec.hashPage(content, i * PAGE_BYTES)));
            }
        }
        return new Event.Preempt(
                thread.registers(),
                thread.vectors(),
                changedWords(process, sample, thread.registers().pc(), lent),
                hashes,
                isComplete);
    }

    /** Each page gets its share, so that one busy buffer cannot crowd out a counter. */
    private static List<Event.Word> changedWords(RecordedProcess process, PageSample sample, long pc, RangeSet lent) {
        ByteBuffer now = read(process, sample.pages());
        long[] pages = sample.pages().pages();
        List<Integer> changed = new ArrayList<>();
        for (int at = 0; at < now.capacity(); at += PAGE_BYTES) {
            if (!Arrays.equals(
                    now.array(), at, at + PAGE_BYTES, sample.content().array(), at, at + PAGE_BYTES)) {
                changed.add(at);
            }
        }
        List<Event.Word> words = new ArrayList<>();
        // With the code itself, replay can wait until it has been generated.
        long codeStart = Kernel.pageStart(pc);
        ByteBuffer code = read(process, RangeSet.of(codeStart, Kernel.pageEnd(pc + Long.BYTES + 1)));
        for (long at = pc & -Long.BYTES; at <= pc + Long.BYTES; at += Long.BYTES) {
            words.add(new Event.Word(at, code.getLong((int) (at - codeStart))));
        }
        for (int start : changed) {
            int limit = words.size() + Math.max(1, MOST_WORDS / changed.size());
            // From the top: on a stack, that is where the frames of the outer loops are.
            for (int at = start + PAGE_BYTES - Long.BYTES; at >= start && words.size() < limit; at -= Long.BYTES) {
                long address = pages[start / PAGE_BYTES] + at - start;
                if (now.getLong(at) != sample.content().getLong(at)
                        && lent.within(address, address + Long.BYTES).isEmpty()) {
                    words.add(new Event.Word(address, now.getLong(at)));
                }
            }
        }
        return words;
    }
}
