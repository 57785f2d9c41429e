package dev.forensics.report.language.python;

import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.unwind.StackFrame;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** The tasks of asyncio: those that wait, and the connection of the one that runs. */
record AsyncioTasks(PythonHeap heap) {
    /** More than a report lists, so that it can tell that some are left out. */
    private static final int MOST_TASKS = 2 * LanguageTask.MOST_LISTED;

    private static final int DEEPEST_AWAIT = 200;
    private static final int WORDS_OF_TASK = 32;

    /** The weak set of all tasks was renamed in 3.12. */
    private static final List<String> REGISTRIES = List.of("_all_tasks", "_scheduled_tasks");

    private static final List<String> TRANSPORTS = List.of("transport", "_transport");

    /** Those of every loop, if some thread runs one. */
    List<LanguageTask> waiting(RuntimeReader.Detail detail) {
        long module = PythonThread.all(heap).stream()
                .flatMap(thread -> thread.frames().stream())
                .filter(frame -> frame.code()
                        .file()
                        .filter(file -> file.matches(".*/asyncio/(base_events|runners)\\.py"))
                        .isPresent())
                .mapToLong(frame -> heap.lookUp(frame.globals(), "tasks"))
                .findFirst()
                .orElse(0);
        return REGISTRIES.stream()
                .mapToLong(name -> heap.attribute(heap.attribute(module, name), "data"))
                .filter(set -> heap.hasType(set, "set"))
                .flatMap(heap::members)
                .limit(MOST_TASKS)
                .mapToObj(reference -> describe(heap.word(reference + PythonHeap.HEADER_BYTES), detail))
                .flatMap(Optional::stream)
                .sorted(Comparator.comparing((LanguageTask task) -> task.name().length())
                        .thenComparing(LanguageTask::name))
                .toList();
    }

    /** A task's layout is in no header. Its coroutine is the only one in it, and its name comes next. */
    private Optional<LanguageTask> describe(long task, RuntimeReader.Detail detail) {
        long words = Math.min(WORDS_OF_TASK, heap.word(heap.typeOf(task) + PythonHeap.TYPE_AT_SIZE) / Long.BYTES);
        return LongStream.range(0, words)
                .map(index -> task + Long.BYTES * index)
                .filter(at -> heap.hasType(heap.word(at), "coroutine") && isSuspended(heap.word(at)))
                .mapToObj(at -> new LanguageTask(
                        PythonRuntime.LANGUAGE,
                        "task " + nameOf(heap.word(at + Long.BYTES)),
                        null,
                        null,
                        stackOf(heap.word(at), detail)))
                .findFirst();
    }

    /** From 3.12 on, a default name is only its number until somebody asks. */
    private String nameOf(long name) {
        return heap.name(name)
                .or(() -> heap.integer(name).map(number -> "Task-" + number))
                .orElse("?");
    }

    private boolean isSuspended(long coroutine) {
        return (byte) heap.field(coroutine, PythonLayout.Field.COROUTINE_STATE) < 0;
    }

    /** What a coroutine awaits is on top of its operands. */
    private List<StackFrame> stackOf(long outermost, RuntimeReader.Detail detail) {
        List<StackFrame> stack = new ArrayList<>();
        long coroutine = outermost;
        while (stack.size() < DEEPEST_AWAIT
                && (heap.hasType(coroutine, "coroutine") || heap.hasType(coroutine, "generator"))
                && isSuspended(coroutine)) {
            PythonFrame frame = new PythonFrame(heap, coroutine + heap.layout().of(PythonLayout.Field.COROUTINE_FRAME));
            stack.add(0, frame.describe(detail));
            boolean isAwaiting = (byte) heap.field(coroutine, PythonLayout.Field.COROUTINE_STATE) == -1;
            coroutine = isAwaiting ? frame.topOperand() : 0;
        }
        return stack;
    }

    /**
     * The descriptor of the first transport that a variable of the running task leads to. The outermost frames come first,
     * since inner ones may talk to other servers.
     */
    Optional<Integer> connectionOf(List<PythonFrame> innermostFirst) {
        List<PythonFrame> frames = new ArrayList<>(innermostFirst);
        Collections.reverse(frames);
        return frames.stream()
                .dropWhile(frame -> !frame.code().isCoroutine())
                .flatMap(PythonFrame::variables)
                .flatMap(variable -> TRANSPORTS.stream().map(name -> heap.attribute(variable.value(), name)))
                .flatMap(transport -> heap.integer(heap.attribute(transport, "_sock_fd")).stream())
                .map(BigInteger::intValue)
                .findFirst();
    }
}
