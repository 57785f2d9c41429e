package dev.forensics.report.language.python;

import dev.forensics.debug.events.Quoting;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.code.Encodings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Who waits for the GIL, for a lock of {@code threading} or for a thread. The address of a futex says which it is. A plain
 * lock does not know its holder, so that is the thread which is inside a {@code with} of it.
 */
final class PythonWaits {
    private static final int GIL_BYTES = 208;
    private static final int GIL_AT_HOLDER = 8;
    private static final int GIL_AT_IS_LOCKED = 16;
    private static final int LOCK_AT_SEMAPHORE = 16;
    private static final int REENTRANT_LOCK_AT_OWNER = 24;
    private static final int METHOD_AT_DEFINITION = 16;
    private static final int METHOD_AT_SELF = 24;
    private static final int TIMEOUT_ARGUMENT = 3;
    private static final String THREADING = "/threading.py";
    private static final String REENTRANT_LOCK = "_thread.RLock";

    private final PythonHeap heap;
    private final Map<ThreadImage, PythonThread> states = new LinkedHashMap<>();

    PythonWaits(PythonHeap heap) {
        this.heap = heap;
        heap.view()
                .threads()
                .forEach(thread -> PythonThread.running(heap, thread).ifPresent(state -> states.put(thread, state)));
    }

    List<LanguageWait> all() {
        return states.entrySet().stream()
                .filter(entry -> isInFutex(entry.getKey()))
                .flatMap(entry -> waitOf(entry.getKey(), entry.getValue()).stream())
                .toList();
    }

    private boolean isInFutex(ThreadImage thread) {
        byte[] next = heap.view().read(thread.registers().pc(), Encodings.SYSTEM_CALL_BYTES);
        return (thread.atCall() || Encodings.isSystemCall(next, 0))
                && thread.registers().callNumber() == SyscallNumbers.FUTEX;
    }

    private Optional<LanguageWait> waitOf(ThreadImage thread, PythonThread state) {
        long futex = thread.registers().callArgument(0);
        if (futex >= state.gil() && futex < state.gil() + GIL_BYTES) {
            boolean isHeld = heap.view().readInt(state.gil() + GIL_AT_IS_LOCKED) == 1;
            int holder = isHeld ? tidOf(new PythonThread(heap, heap.word(state.gil() + GIL_AT_HOLDER)).id()) : 0;
            return Optional.of(new LanguageWait(thread.tid(), "for the GIL" + heldBy(holder), holder))
                    .filter(wait -> holder != thread.tid());
        }
        PythonFrame top = state.frames().stream().findFirst().orElse(null);
        // A wait that times out is no part of a deadlock.
        boolean isEndless = thread.registers().callArgument(TIMEOUT_ARGUMENT) == 0;
        if (top == null) {
            return Optional.empty();
        } else if (top.runs("wait", THREADING)) {
            return Optional.of(
                    new LanguageWait(thread.tid(), "on the condition at " + Quoting.hex(top.variable("self")), 0));
        } else if (top.runs("join", THREADING) || top.runs("_wait_for_tstate_lock", THREADING)) {
            return heap.integer(heap.attribute(top.variable("self"), "_ident"))
                    .map(id -> tidOf(id.longValue()))
                    .filter(tid -> tid != 0)
                    .map(tid -> new LanguageWait(thread.tid(), "for thread " + tid + " to end", isEndless ? tid : 0));
        }
        return top.operands(top.code().stackSize())
                .map(operand -> isMethod(operand) ? heap.word(operand + METHOD_AT_SELF) : operand)
                .filter(lock -> (heap.hasType(lock, "_thread.lock") || heap.hasType(lock, REENTRANT_LOCK))
                        && isAskedFor(lock, futex))
                .mapToObj(lock -> {
                    int holder = holderOf(lock);
                    return new LanguageWait(
                            thread.tid(),
                            "for the lock at " + Quoting.hex(lock) + nameOf(lock, top) + heldBy(holder),
                            isEndless ? holder : 0);
                })
                .findFirst();
    }

    /** In 3.13 a lock may be one byte. Its waiter then sleeps on a semaphore of its own, after that byte's address. */
    private boolean isAskedFor(long lock, long futex) {
        return heap.word(lock + LOCK_AT_SEMAPHORE) == futex
                || (heap.layout().isAtLeast(13) && heap.word(futex - Long.BYTES) == lock + LOCK_AT_SEMAPHORE);
    }

    private boolean isMethod(long object) {
        return heap.hasType(object, "builtin_function_or_method");
    }

    private String nameOf(long lock, PythonFrame frame) {
        return Stream.of(
                        frame.variables(),
                        heap.attributes(frame.variable("self")),
                        heap.named(heap.items(frame.globals())))
                .flatMap(Function.identity())
                .filter(variable -> variable.value() == lock)
                .map(variable -> " <" + variable.name() + ">")
                .findFirst()
                .orElse("");
    }

    private static String heldBy(int tid) {
        return tid == 0 ? "" : ", held by thread " + tid;
    }

    private int tidOf(long id) {
        return heap.view().threads().stream()
                .filter(thread -> thread.registers().threadPointer() == id)
                .mapToInt(ThreadImage::tid)
                .findFirst()
                .orElse(0);
    }

    /** Zero if that is not certain. */
    private int holderOf(long lock) {
        if (heap.hasType(lock, REENTRANT_LOCK)) {
            return tidOf(heap.word(lock + REENTRANT_LOCK_AT_OWNER));
        }
        List<Integer> inside = states.entrySet().stream()
                .filter(entry -> isInsideWith(entry.getValue().frames(), lock))
                .map(entry -> entry.getKey().tid())
                .toList();
        return inside.size() == 1 ? inside.get(0) : 0;
    }

    /** Such a block keeps the lock's {@code __exit__} among its operands. A wait on a condition lets go of the lock. */
    private boolean isInsideWith(List<PythonFrame> frames, long lock) {
        return frames.stream()
                        .noneMatch(frame -> frame.runs("wait", THREADING)
                                && heap.attribute(frame.variable("self"), "_lock") == lock)
                && frames.stream()
                        .flatMapToLong(frame -> frame.operands(frame.code().guardedDepthAt(frame.instruction())))
                        .anyMatch(operand -> isMethod(operand)
                                && heap.word(operand + METHOD_AT_SELF) == lock
                                && heap.view()
                                        .readText(heap.word(heap.word(operand + METHOD_AT_DEFINITION)), 16)
                                        .equals("__exit__"));
    }
}
