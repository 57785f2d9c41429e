package dev.forensics.report.language.go;

import dev.forensics.report.process.NativeStack;
import dev.forensics.report.process.ProcessView;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.FrameRegisters;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Walks one stack. A thread has up to three: its signal handler's, the one for the scheduler and for C, and that of its
 * goroutine. A function that switches between them has no frame size that can be trusted, so the walk goes on from where
 * the runtime noted that it left the goroutine.
 */
final class GoWalk {
    private static final int DEEPEST = 1024;
    private static final int SIGNAL_FRAME_BYTES = 16 << 10;
    private static final String CALLBACK = "runtime.cgocallback";
    private static final String FAULT = "runtime.sigpanic";

    /** A signal handler makes the interrupted instruction seem to call these. */
    private static final Set<String> INJECTED =
            Set.of(FAULT, "runtime.sigpanic0", "runtime.asyncPreempt", "runtime.debugCallV2");

    /** These leave the goroutine's stack and note where, and until then have ordinary frames. */
    private static final Set<String> LEAVING =
            Set.of("runtime.systemstack", "runtime.asmcgocall", "runtime.morestack", "runtime.mcall");

    private static final Set<String> CLOCKS =
            Set.of("runtime.nanotime1", "runtime.walltime", "time.now", "runtime.vgetrandom1");

    private final GoScheduler scheduler;
    private final ProcessView view;
    private final long thread;
    private final long goroutine;
    private final List<GoFrame> frames = new ArrayList<>();
    private boolean hasReachedGoroutine;
    private boolean isInjected;

    /** Where on the scheduler's stack the next callback from C came in. */
    private long callback;

    private GoWalk(GoScheduler scheduler, long thread, long goroutine) {
        this.scheduler = scheduler;
        this.thread = thread;
        this.goroutine = goroutine;
        view = scheduler.view();
        callback = thread == 0 ? 0 : scheduler.saved(scheduler.word(thread, "m.g0"), "sp");
    }

    static List<GoFrame> ofThread(GoScheduler scheduler, ThreadImage thread) {
        long record = scheduler.recordOf(thread);
        return new GoWalk(scheduler, record, record == 0 ? 0 : scheduler.word(record, "m.curg"))
                .from(FrameRegisters.of(thread.registers()));
    }

    static List<GoFrame> ofGoroutine(GoScheduler scheduler, long goroutine) {
        Optional<ThreadImage> thread = scheduler.threadOf(goroutine);
        int status = scheduler.status(goroutine);
        if (status == GoScheduler.MOVING_STACK) {
            return List.of(new GoFrame.Gap("the stack is being moved"));
        } else if (thread.isPresent()) {
            GoWalk walk = new GoWalk(scheduler, scheduler.word(goroutine, "g.m"), goroutine);
            List<GoFrame> frames = walk.from(FrameRegisters.of(thread.get().registers()));
            if (walk.hasReachedGoroutine) {
                return frames;
            }
        } else if (status == GoScheduler.RUNNING
                && scheduler.word(goroutine, "g.m") != 0
                && lastThreadOf(scheduler, goroutine).isEmpty()) {
            return List.of(new GoFrame.Gap("its thread is missing"));
        }
        GoWalk walk = new GoWalk(scheduler, 0, goroutine);
        return walk.from(walk.whereLeft());
    }

    private static Optional<ThreadImage> lastThreadOf(GoScheduler scheduler, long goroutine) {
        return scheduler.view().thread((int) scheduler.word(scheduler.word(goroutine, "g.m"), "m.procid"));
    }

    private List<GoFrame> from(@Nullable FrameRegisters start) {
        for (FrameRegisters next = start; next != null; ) {
            if (frames.size() >= DEEPEST) {
                frames.add(new GoFrame.Gap("the stack is too deep"));
                break;
            }
            next = step(next);
        }
        return frames;
    }

    private @Nullable FrameRegisters step(FrameRegisters frame) {
        if (view.isSignalFrame(frame)) {
            frames.add(new GoFrame.Foreign(frame));
            return FrameRegisters.ofContext(frame.sp(), view::readLong);
        }
        boolean wasInterrupted = isInjected;
        isInjected = false;
        GoFunction atPc = scheduler.table().functionAt(frame.pc()).orElse(null);
        // No call returns to a first instruction, but the runtime notes one for a goroutine that has not started.
        boolean isExact = wasInterrupted || (atPc != null && atPc.entry == frame.pc());
        long instruction = isExact ? frame.pc() : frame.instruction();
        GoFunction function = scheduler.table().functionAt(instruction).orElse(null);
        if (function == null) {
            return crossForeign(frame);
        } else if (function.frameSize(instruction) < 0) {
            return lose("no table describes the frame");
        }
        GoFrame.Compiled compiled = new GoFrame.Compiled(
                function,
                frame.pc(),
                instruction,
                frame.sp(),
                wasInterrupted ? contextOfFault(frame) : contextOf(frame));
        frames.add(compiled);
        isInjected = INJECTED.contains(function.name);
        return callerOf(compiled, frame);
    }

    /** A failed bounds check of a newer Go saves all registers in its frame, after two words for its own call. */
    private @Nullable FrameRegisters contextOf(FrameRegisters frame) {
        if (!frame.isAfterCall()) {
            return frame;
        }
        return !frames.isEmpty()
                        && frames.get(frames.size() - 1) instanceof GoFrame.Compiled callee
                        && callee.is("runtime.panicBounds")
                        && callee.instruction() != callee.pc()
                ? FrameRegisters.of(Registers.read(ByteBuffer.wrap(Arrays.copyOf(
                                view.read(callee.sp() + 2 * Long.BYTES, Registers.BYTES), Registers.BYTES))
                        .order(ByteOrder.LITTLE_ENDIAN)))
                : null;
    }

    private @Nullable FrameRegisters callerOf(GoFrame.Compiled frame, FrameRegisters registers) {
        GoFunction function = frame.function();
        boolean isOnGoroutine = scheduler.isOnStack(goroutine, frame.sp());
        hasReachedGoroutine |= isOnGoroutine;
        if (frame.is(CALLBACK) && isOnGoroutine && registers.isAfterCall()) {
            addCallers(frame);
        } else if (function.isOutermost() && !view.isSignalFrame(returnOf(frame, registers))) {
            return null;
        } else if (function.switchesStacks() && frame.pc() != function.entry) {
            if (CLOCKS.contains(function.name) && thread != 0) {
                long sp = scheduler.word(thread, "m.vdsoSP");
                return sp == 0
                        ? returnOf(frame, registers)
                        : FrameRegisters.ofCaller(scheduler.word(thread, "m.vdsoPC"), sp, 0);
            } else if (!LEAVING.contains(function.name)) {
                return frame.is("runtime.clone") && registers.isAfterCall()
                        ? null
                        : lose("the stack is being switched");
            } else if (!isOnGoroutine) {
                return afterSwitch(frame, registers);
            }
        }
        return returnOf(frame, registers);
    }

    /** For a function that changes stacks, and is not on the goroutine's. */
    private @Nullable FrameRegisters afterSwitch(GoFrame.Compiled frame, FrameRegisters registers) {
        boolean isInHandler = thread != 0 && scheduler.isOnStack(scheduler.word(thread, "m.gsignal"), frame.sp());
        if (frame.is("runtime.mcall") || hasReachedGoroutine) {
            // The scheduler never returns from mcall, and may have taken up another goroutine since.
            return null;
        } else if (goroutine == 0 || isInHandler) {
            // With no stack to leave, systemstack is an ordinary function, but asmcgocall still aligns its frame.
            return frame.is("runtime.systemstack")
                    ? returnOf(frame, registers)
                    : frame.is("runtime.morestack") ? null : lose("the stack was aligned for C");
        }
        boolean isFirstOnStack = !frame.is("runtime.systemstack") || registers.isAfterCall() || frame.sp() >= callback;
        return isFirstOnStack ? whereLeft() : returnOf(frame, registers);
    }

    private FrameRegisters returnOf(GoFrame.Compiled frame, FrameRegisters registers) {
        boolean savesFramePointer = frame.base() - frame.sp() > Long.BYTES;
        return FrameRegisters.ofCaller(
                view.readLong(frame.base() - Long.BYTES),
                frame.base(),
                savesFramePointer ? view.readLong(frame.localsEnd()) : registers.fp());
    }

    /** A goroutine in a system call or in C keeps that place apart, as the other can be overwritten meanwhile. */
    private @Nullable FrameRegisters whereLeft() {
        boolean isInCall = scheduler.word(goroutine, "g.syscallsp") != 0;
        long sp = isInCall ? scheduler.word(goroutine, "g.syscallsp") : scheduler.saved(goroutine, "sp");
        long pc = isInCall ? scheduler.word(goroutine, "g.syscallpc") : scheduler.saved(goroutine, "pc");
        if (!scheduler.isOnStack(goroutine, sp)) {
            frames.add(new GoFrame.Gap("the goroutine is being switched"));
            return null;
        }
        hasReachedGoroutine = true;
        return FrameRegisters.ofCaller(pc, sp, 0);
    }

    /** Returns the first frame that is Go's again. */
    private @Nullable FrameRegisters crossForeign(FrameRegisters start) {
        if (start.isAfterCall() && scheduler.isOnStack(goroutine, start.sp())) {
            frames.add(new GoFrame.Gap("a return address is not Go's"));
            return null;
        }
        NativeStack stack = view.unwind(start);
        for (FrameRegisters frame : stack.frames()) {
            if (frame != start
                    && !view.isSignalFrame(frame)
                    && scheduler.table().functionAt(frame.instruction()).isPresent()) {
                return frame;
            }
            frames.add(new GoFrame.Foreign(frame));
        }
        return stack.isComplete() ? null : lose("no unwind table leads further");
    }

    /** Adds the C functions that called back into Go. They are on the scheduler's stack, where the same frame began. */
    private void addCallers(GoFrame.Compiled entry) {
        if (callback == 0) {
            frames.add(new GoFrame.Gap("the callers in C are on a thread that waits"));
            return;
        }
        GoWalk callers = new GoWalk(scheduler, 0, 0);
        GoFrame.Compiled twin = new GoFrame.Compiled(entry.function(), entry.pc(), entry.instruction(), callback, null);
        callers.hasReachedGoroutine = true;
        frames.addAll(callers.from(returnOf(twin, FrameRegisters.ofCaller(0, 0, 0))));
        callback = view.readLong(callback);
    }

    /** Marks frames that cannot be read, and goes on with the goroutine's if those are still to come. */
    private @Nullable FrameRegisters lose(String why) {
        frames.add(new GoFrame.Gap(why));
        if (goroutine == 0 || hasReachedGoroutine) {
            return null;
        }
        long clockCaller = thread == 0 ? 0 : scheduler.word(thread, "m.vdsoSP");
        hasReachedGoroutine = true;
        return scheduler.isOnStack(goroutine, clockCaller)
                ? FrameRegisters.ofCaller(scheduler.word(thread, "m.vdsoPC"), clockCaller, 0)
                : whereLeft();
    }

    /** The handler that turned a fault into a call has returned, but its context stays until the next signal. */
    private @Nullable FrameRegisters contextOfFault(FrameRegisters frame) {
        long end = thread == 0 ? 0 : scheduler.stackEnd(scheduler.word(thread, "m.gsignal"));
        boolean isFault = frames.get(frames.size() - 1) instanceof GoFrame.Compiled last && last.is(FAULT);
        for (long at = end - Long.BYTES; isFault && end != 0 && at > end - SIGNAL_FRAME_BYTES; at -= Long.BYTES) {
            if (view.isMapped(view.readLong(at))
                    && view.isSignalFrame(FrameRegisters.ofCaller(view.readLong(at), 0, 0))) {
                FrameRegisters context = FrameRegisters.ofContext(at + Long.BYTES, view::readLong);
                boolean callsPanic = scheduler
                        .table()
                        .functionAt(context.pc())
                        .filter(function -> function.name.startsWith(FAULT))
                        .isPresent();
                return callsPanic && context.sp() + Long.BYTES == frame.sp() ? context : null;
            }
        }
        return null;
    }
}
