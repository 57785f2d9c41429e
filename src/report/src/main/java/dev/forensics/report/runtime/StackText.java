package dev.forensics.report.runtime;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Stacks and failures as lines, for the terminal and for gdb. Whoever shows a line escapes it. */
public final class StackText {
    private static final int FRAMES_OF_CAUSE = 6;
    private static final int LONG_VALUE = 80;

    private StackText() {}

    /** Numbered, each with its locals below it. A long one that is passed from frame to frame is written once. */
    public static List<String> of(List<StackFrame> stack, int mostFrames) {
        List<String> lines = new ArrayList<>();
        Map<StackFrame.Local, Integer> shown = new HashMap<>();
        for (int depth = 0; depth < Math.min(stack.size(), mostFrames); depth++) {
            StackFrame frame = stack.get(depth);
            lines.add(String.format(Locale.ROOT, "  #%-2d %s", depth, frame.describe()));
            for (StackFrame.Local local : Objects.requireNonNullElse(frame.locals(), List.<StackFrame.Local>of())) {
                Integer first = local.value().length() > LONG_VALUE ? shown.putIfAbsent(local, depth) : null;
                lines.add("        " + local.name() + (first == null ? " = " + local.value() : ", as in #" + first));
            }
        }
        if (stack.size() > mostFrames) {
            lines.add("  ...");
        }
        return lines;
    }

    public static List<String> of(Failure failure, int mostFrames) {
        List<String> lines = new ArrayList<>(List.of("  " + failure.describe()));
        lines.addAll(of(failure.stack(), mostFrames));
        for (Failure cause : failure.causes()) {
            lines.add("  Caused by " + cause.describe());
            lines.addAll(of(cause.stack(), FRAMES_OF_CAUSE));
        }
        return lines;
    }

    /** Tasks that are alike come once, those in a deadlock first and then the running ones. */
    public static List<String> ofTasks(List<LanguageTask> tasks, int mostKinds, int mostFrames) {
        Map<List<?>, List<LanguageTask>> kinds = new LinkedHashMap<>();
        tasks.stream()
                .sorted(Comparator.comparing((LanguageTask task) -> !task.deadlocked())
                        .thenComparing(task -> task.tid() == null))
                .forEach(task -> kinds.computeIfAbsent(
                                Arrays.asList(task.tid(), task.waitsFor(), task.stack()), unused -> new ArrayList<>())
                        .add(task));
        List<String> lines = new ArrayList<>();
        kinds.values().stream().limit(mostKinds).forEach(alike -> {
            LanguageTask task = alike.get(0);
            lines.add("");
            lines.add(task.name()
                    + (alike.size() == 1 ? "" : ", like " + (alike.size() - 1) + " more")
                    + (task.tid() == null ? "" : ", on thread " + task.tid())
                    + (task.waitsFor() == null ? "" : ", waits " + task.waitsFor()));
            lines.addAll(of(task.stack(), mostFrames));
        });
        if (kinds.size() > mostKinds) {
            lines.addAll(List.of("", "... and " + (kinds.size() - mostKinds) + " more kinds of task"));
        }
        return lines;
    }
}
