package dev.forensics.report.language.hotspot;

import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Finds the exception for which a JVM ends. Either a thread that handles it calls {@code System.exit} or {@code halt},
 * or it left {@code main} and the launcher exits.
 */
final class FatalThrowable {
    /** The launcher calls it with what left {@code main} still pending. */
    static final String DETACH = "jni_DetachCurrentThread";

    private FatalThrowable() {}

    static Optional<JavaObject> pending(VmThread thread) {
        Jvm jvm = thread.jvm();
        return jvm.objectAt(jvm.pointer(thread.address(), "ThreadShadow::_pending_exception"));
    }

    /** The one that waits for the JVM's own thread to exit. */
    static Optional<ThreadImage> haltingThread(Jvm jvm) {
        return VmThread.all(jvm).stream()
                .flatMap(thread ->
                        thread.image().filter(image -> halts(FrameWalker.innermostFrame(thread, image))).stream())
                .findFirst();
    }

    private static boolean halts(List<Activation> stack) {
        return !stack.isEmpty() && stack.get(0).method().qualifiedName().equals("java.lang.Shutdown.halt0");
    }

    static Optional<JavaObject> atExit(Jvm jvm, ThreadImage ending) {
        VmThread thread = VmThread.of(jvm, ending).orElse(null);
        if (thread == null) {
            // The launcher's first thread only waits for main.
            return jvm.view
                    .mappingAt(ending.registers().stackPointer())
                    .filter(mapping -> mapping.kind() == Mapping.Kind.STACK)
                    .flatMap(mapping -> leftMain(jvm));
        }
        List<Activation> stack = StackEntry.activations(FrameWalker.walk(thread, ending, FrameWalker.DEEPEST));
        return halts(stack)
                ? stack.stream()
                        .flatMap(frame -> frame.objects(Throwables.THROWABLE))
                        .findFirst()
                        .or(() -> caughtIn(thread, stack))
                : Optional.empty();
    }

    /** Compiled code forgets a variable after its last use, but the heap still has what a {@code catch} block took. */
    private static Optional<JavaObject> caughtIn(VmThread thread, List<Activation> stack) {
        List<Activation> live = stack.stream().filter(frame -> !frame.isGlue()).toList();
        int[] handling = IntStream.range(0, live.size())
                .filter(index -> live.get(index).method().handlers().stream()
                        .anyMatch(handler -> !handler.type().isEmpty()
                                && live.get(index)
                                        .method()
                                        .code()
                                        .isInHandler(
                                                handler.target(),
                                                live.get(index).bci())))
                .toArray();
        if (handling.length == 0) {
            return Optional.empty();
        }
        List<JavaObject> caught = HeapSearch.throwables(thread.jvm()).stream()
                .filter(throwable -> Arrays.stream(handling)
                        .anyMatch(index -> isCaughtBy(throwable, live.subList(index, live.size()))))
                .toList();
        Jvm jvm = thread.jvm();
        long buffer = thread.address() + jvm.number("Thread::_tlab");
        return only(outermost(caught))
                .or(() -> outermost(caught).stream()
                        .filter(throwable ->
                                throwable.address() >= jvm.pointer(buffer, "ThreadLocalAllocBuffer::_start")
                                        && throwable.address() < jvm.pointer(buffer, "ThreadLocalAllocBuffer::_top"))
                        .max(Comparator.comparingLong(JavaObject::address)));
    }

    private static boolean isCaughtBy(JavaObject throwable, List<Activation> live) {
        Backtrace backtrace = Backtrace.of(throwable, Backtrace.DEEPEST);
        JavaMethod method = live.get(0).method();
        return backtrace.indexOf(live).stream()
                .anyMatch(index -> method.catcher(backtrace.frames().get(index).bci(), throwable.type())
                        .filter(handler -> method.code()
                                .isInHandler(handler.target(), live.get(0).bci()))
                        .isPresent());
    }

    /** Nothing refers to it any more. It was made under {@code main}, has been printed, and met no {@code catch}. */
    private static Optional<JavaObject> leftMain(Jvm jvm) {
        List<JavaObject> printed = HeapSearch.throwables(jvm).stream()
                .filter(throwable ->
                        throwable.object("stackTrace").map(JavaObject::length).orElse(0) > 0)
                .toList();
        return only(outermost(printed).stream()
                .filter(throwable -> {
                    List<Activation> frames =
                            Backtrace.of(throwable, Backtrace.DEEPEST).frames();
                    return !frames.isEmpty()
                            && frames.get(frames.size() - 1).method().name().equals("main")
                            && frames.stream()
                                    .noneMatch(frame -> frame.method()
                                            .catcher(frame.bci(), throwable.type())
                                            .isPresent());
                })
                .toList());
    }

    /** Without those that another one wraps. */
    private static List<JavaObject> outermost(List<JavaObject> throwables) {
        Set<Long> causes = throwables.stream()
                .flatMap(throwable -> Throwables.causeOf(throwable).stream())
                .map(JavaObject::address)
                .collect(Collectors.toSet());
        return throwables.stream()
                .filter(throwable -> !causes.contains(throwable.address()))
                .toList();
    }

    /** Empty if they differ, since nothing tells which one it was. */
    private static Optional<JavaObject> only(List<JavaObject> throwables) {
        return throwables.stream().map(Throwables::failure).distinct().limit(2).count() == 1
                ? Optional.of(throwables.get(0))
                : Optional.empty();
    }
}
