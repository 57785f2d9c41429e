package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Answers a report's questions about one JVM. */
final class HotSpotReader implements RuntimeReader {
    private static final Pattern JDK = Pattern.compile("(java|javax|jdk|sun|com\\.sun)\\.");
    private static final Pattern FRAMEWORKS =
            Pattern.compile("(jakarta|kotlin|kotlinx|scala|clojure|groovy|reactor|akka"
                    + "|io\\.(netty|vertx|undertow|quarkus|micronaut|grpc)|org\\.(eclipse|apache|springframework|jboss|hibernate)"
                    + "|com\\.(fasterxml|google))\\.");

    private final ElfModule module;
    private final int version;
    private final ThrowSites throwSites;
    private @Nullable VmStructs structs;

    HotSpotReader(ElfModule module, int version) {
        this.module = module;
        this.version = version;
        this.throwSites = new ThrowSites(module);
    }

    static boolean isJdkName(String name) {
        return JDK.matcher(name).lookingAt();
    }

    static boolean isLibraryName(String name) {
        return isJdkName(name) || FRAMEWORKS.matcher(name).lookingAt();
    }

    private Optional<Jvm> jvm(ProcessView view) {
        if (structs == null) {
            structs = VmStructs.read(view, module).orElse(null);
        }
        return Optional.ofNullable(structs).map(tables -> new Jvm(view, module, tables, version));
    }

    private Optional<VmThread> javaThread(ProcessView view, ThreadImage thread) {
        return jvm(view).flatMap(jvm -> VmThread.of(jvm, thread));
    }

    @Override
    public String language() {
        return Jvm.LANGUAGE;
    }

    @Override
    public ElfModule module() {
        return module;
    }

    @Override
    public Optional<List<StackFrame>> stack(ProcessView view, ThreadImage thread, Detail detail) {
        return javaThread(view, thread)
                .map(own -> StackEntry.describe(view, FrameWalker.walk(own, thread, FrameWalker.DEEPEST), detail));
    }

    @Override
    public List<LanguageTask> tasks(ProcessView view, Detail detail) {
        return jvm(view).map(jvm -> VirtualThreads.of(jvm, detail)).orElse(List.of());
    }

    @Override
    public List<LanguageWait> waits(ProcessView view) {
        return jvm(view).map(JavaWaits::of).orElse(List.of());
    }

    @Override
    public Set<Long> throwSites(ProcessView view) {
        return throwSites.addresses();
    }

    @Override
    public Optional<Thrown> thrown(ProcessView view, ThreadImage thread, Detail detail) {
        return javaThread(view, thread).flatMap(own -> throwSites.thrown(own, thread, detail));
    }

    @Override
    public Set<Long> fatalSites(ProcessView view) {
        return module.address(FatalThrowable.DETACH).map(Set::of).orElse(Set.of());
    }

    @Override
    public Optional<Thrown> fatal(ProcessView view, ThreadImage thread) {
        Optional<JavaObject> found =
                fatalSites(view).contains(thread.registers().pc())
                        ? javaThread(view, thread).flatMap(FatalThrowable::pending)
                        : jvm(view).flatMap(jvm -> FatalThrowable.atExit(jvm, thread));
        return found.map(
                fatal -> Throwables.thrown(fatal, Throwables.failure(fatal), Throwables.identity(fatal), false));
    }

    @Override
    public Optional<ThreadImage> requesterOfExit(ProcessView view, ThreadImage thread) {
        return javaThread(view, thread).isPresent()
                ? Optional.empty()
                : jvm(view).flatMap(FatalThrowable::haltingThread);
    }

    @Override
    public boolean isThrowOf(Thrown fatal, Thrown candidate) {
        if (!RuntimeReader.super.isThrowOf(fatal, candidate)) {
            return false;
        } else if (!mayHaveMoved(fatal, candidate)) {
            return Objects.equals(fatal.object(), candidate.object());
        }
        List<Failure> causes = candidate.failure().causes();
        List<Failure> finalCauses = fatal.failure().causes();
        // A constructor that takes a cause may word the message in its own way.
        return causes.isEmpty()
                ? agrees(fatal.failure(), candidate.failure())
                : causes.size() <= finalCauses.size()
                        && IntStream.range(0, causes.size())
                                .allMatch(at -> agrees(finalCauses.get(at), causes.get(at)));
    }

    /** What has left {@code main} ends the process from the launcher's thread. */
    @Override
    public boolean isSurelyThrowOf(Thrown fatal, Thrown candidate, boolean isSameThread) {
        return !mayHaveMoved(fatal, candidate)
                || (agrees(fatal.failure(), candidate.failure())
                        && (isSameThread || (isUnderMain(fatal) && isUnderMain(candidate))));
    }

    private static boolean mayHaveMoved(Thrown fatal, Thrown candidate) {
        return Objects.requireNonNull(fatal.object()).collections()
                != Objects.requireNonNull(candidate.object()).collections();
    }

    /** A message that the exception only works out later is missing at its throw. */
    private static boolean agrees(Failure later, Failure earlier) {
        return earlier.type().equals(later.type())
                && (earlier.message().isEmpty() || earlier.message().equals(later.message()));
    }

    private static boolean isUnderMain(Thrown thrown) {
        List<StackFrame> stack = thrown.failure().stack();
        return !stack.isEmpty() && stack.get(stack.size() - 1).calls(name -> name.endsWith(".main"));
    }

    @Override
    public Optional<Failure> printed(String errors) {
        return PrintedTrace.last(errors);
    }

    @Override
    public boolean isLibrary(StackFrame frame) {
        return frame.calls(HotSpotReader::isLibraryName);
    }
}
