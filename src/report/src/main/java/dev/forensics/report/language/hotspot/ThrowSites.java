package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader.Detail;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.process.ElfModule;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.CallingConvention;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Sees each throw once.
 *
 * <p>The interpreter asks the JVM for a handler in every frame, so its throws are seen there, with the exception complete.
 * Compiled code may drop its frame first, or jump to an inlined handler without asking. So its throws are seen while the
 * exception takes its stack trace, if the bytecodes show that it is thrown at once. What compiled code throws otherwise,
 * such as a stored or preallocated exception, is seen in the first frame that asks for a handler.
 */
final class ThrowSites {
    private static final String CONSTRUCTION = "JVM_FillInStackTrace";
    private static final String INTERPRETER =
            "_ZN18InterpreterRuntime31exception_handler_for_exceptionEP10JavaThreadP7oopDesc";
    private static final List<String> COMPILERS = List.of(
            "_ZN8Runtime124exception_handler_for_pcEP10JavaThread",
            "_ZN11OptoRuntime18handle_exception_CEP10JavaThread");

    /** So many methods may return a new exception to the one that throws it. */
    private static final int MOST_FACTORIES = 8;

    private final long construction;
    private final long interpreter;
    private final Set<Long> addresses;

    /** An exception's class, and how deep in its thread's stack it was first seen. */
    private record Flight(long type, long sp) {}

    /**
     * By thread, an exception of the last kind that has been seen and not yet caught, since memory does not tell its
     * first frame from the next.
     */
    private final Map<Integer, Flight> flights = new HashMap<>();

    ThrowSites(ElfModule module) {
        construction = module.address(CONSTRUCTION).orElse(0L);
        interpreter = module.address(INTERPRETER).orElse(0L);
        addresses = Stream.concat(Stream.of(CONSTRUCTION, INTERPRETER), COMPILERS.stream())
                .flatMap(name -> module.address(name).stream())
                .collect(Collectors.toUnmodifiableSet());
    }

    Set<Long> addresses() {
        return addresses;
    }

    Optional<Thrown> thrown(VmThread thread, ThreadImage image, Detail detail) {
        Jvm jvm = thread.jvm();
        long pc = image.registers().pc();
        long second = CallingConvention.argument(image.registers(), 1);
        if (pc == construction) {
            return jvm.objectOfHandle(second)
                    .flatMap(exception -> beingMade(exception, wholeStack(thread, image), detail));
        }
        return jvm.objectAt(pc == interpreter ? second : thread.field("_exception_oop"))
                .filter(exception -> exception.isA(Throwables.THROWABLE))
                .flatMap(exception -> seekingHandler(exception, thread, image, detail));
    }

    private static List<StackEntry> wholeStack(VmThread thread, ThreadImage image) {
        return FrameWalker.walk(thread, image, 2 * Backtrace.DEEPEST);
    }

    private Optional<Thrown> beingMade(JavaObject exception, List<StackEntry> stack, Detail detail) {
        Activation constructor = null;
        boolean isMadeByJvm = false;
        int maker = 0;
        for (; maker < stack.size(); maker++) {
            if (!(stack.get(maker) instanceof Activation frame)) {
                isMadeByJvm = constructor != null;
            } else if (!isMadeByJvm
                    && frame.method().name().equals("<init>")
                    && exception.isA(frame.method().holder().internalName())) {
                constructor = constructor == null ? frame : constructor;
            } else if (constructor != null || !frame.method().name().equals("fillInStackTrace")) {
                break;
            }
        }
        List<StackEntry> rest = visible(stack.subList(maker, stack.size()));
        List<Activation> callers = StackEntry.activations(rest);
        if (constructor == null || callers.isEmpty()) {
            return Optional.empty();
        }
        Optional<Activation> thrower = isMadeByJvm
                ? Optional.of(callers.get(0))
                        .filter(frame -> !frame.method().name().equals("newInstance0"))
                : new Backtrace(callers).immediateThrower().map(Map.Entry::getValue);
        // A libjvm without its symbol table has no other site.
        if (thrower.filter(frame -> frame.isCompiled() || interpreter == 0).isEmpty()) {
            return Optional.empty();
        }
        // Throwable's constructor sets its fields only afterwards.
        Optional<JavaObject> cause = constructor
                .objects(Throwables.THROWABLE)
                .filter(other -> other.address() != exception.address())
                .findFirst();
        String message = constructor
                .objects("java/lang/String")
                .findFirst()
                .map(JavaObject::characters)
                .orElse(
                        constructor.method().parameters().size() == 2
                                ? cause.map(Throwables::summary).orElse("")
                                : "");
        Failure failure = new Failure(
                Jvm.LANGUAGE,
                exception.type().name(),
                message,
                Throwables.causes(cause),
                StackEntry.describe(exception.jvm().view, rest, detail));
        return Optional.of(Throwables.thrown(exception, failure, Throwables.identity(exception, callers), false));
    }

    /** As a stack trace has them, with the marks for what cannot be read. */
    private static List<StackEntry> visible(List<StackEntry> stack) {
        return stack.stream()
                .filter(entry -> entry instanceof Activation frame
                        ? !frame.isGlue()
                        : entry instanceof StackEntry.Gap gap && gap.language().equals(Jvm.LANGUAGE))
                .toList();
    }

    private Optional<Thrown> seekingHandler(JavaObject exception, VmThread thread, ThreadImage image, Detail detail) {
        List<Activation> topFrame = FrameWalker.innermostFrame(thread, image);
        if (topFrame.isEmpty()) {
            return Optional.empty();
        }
        Activation top = topFrame.get(0);
        Backtrace start = Backtrace.of(exception, MOST_FACTORIES);
        Optional<Map.Entry<Integer, Activation>> thrower = start.immediateThrower();
        // The JVM makes these errors without a constructor.
        boolean isSeenWhenMade = !start.frames().isEmpty()
                && (thrower.isPresent() || start.frames().get(0).opcode() != Bytecodes.INVOKESPECIAL)
                && !exception.isA("java/lang/VirtualMachineError");
        boolean isRaisedHere =
                !start.frames().isEmpty() && start.frames().get(0).isAt(top);
        boolean isThrowStatement = top.opcode() == Bytecodes.ATHROW;
        boolean isNew = !isSeenWhenMade && isFirstOfFlight(exception, thread, image.tid(), topFrame);
        if (isSeenWhenMade ? !isThrowStatement && !isRaisedHere : !isThrowStatement && !isNew) {
            return Optional.empty();
        }

        List<StackEntry> stack = visible(wholeStack(thread, image));
        List<Activation> live = StackEntry.activations(stack);
        Backtrace backtrace = Backtrace.of(exception, Backtrace.DEEPEST);
        int index = backtrace.indexOf(live).orElse(-1);
        if (isSeenWhenMade) {
            boolean isFirstThrow = isRaisedHere
                    ? index <= 0
                    : thrower.filter(first -> first.getValue().isAt(top) && index <= first.getKey())
                            .isPresent();
            isNew = isFirstThrow && !top.isCompiled();
            if (!isNew && (isFirstThrow || !isThrowStatement)) {
                return Optional.empty();
            }
        } else if (isThrowStatement) {
            isNew = !new SlotTypes(top.method()).rethrows(top.bci());
        }
        List<StackEntry> shown = new ArrayList<>();
        if (isNew && index >= 0) {
            shown.addAll(backtrace.withValues(index, live).orElseThrow());
        } else {
            if (!isThrowStatement && !isRaisedHere && top.method().code().isCall(top.bci())) {
                shown.add(StackEntry.Gap.inJava("compiled code threw it, and its frames are gone"));
            }
            shown.addAll(stack);
        }
        Failure failure = Throwables.failure(exception, StackEntry.describe(exception.jvm().view, shown, detail));
        return Optional.of(Throwables.thrown(exception, failure, Throwables.identity(exception), !isNew));
    }

    private boolean isFirstOfFlight(JavaObject exception, VmThread thread, int tid, List<Activation> top) {
        Flight here = new Flight(
                exception.type().address, thread.jvm().pointer(thread.anchor(), "JavaFrameAnchor::_last_Java_sp"));
        Flight first = flights.merge(
                tid, here, (earlier, now) -> earlier.type == now.type && earlier.sp < now.sp ? earlier : now);
        if (top.stream()
                .anyMatch(frame ->
                        frame.method().catcher(frame.bci(), exception.type()).isPresent())) {
            flights.remove(tid);
        }
        return here.equals(first);
    }
}
