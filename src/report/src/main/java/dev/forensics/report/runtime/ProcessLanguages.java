package dev.forensics.report.runtime;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.language.UnknownRuntime;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;

/** The runtimes in one process, asked as one. Whatever its memory holds, a reader's error only costs that answer. */
public final class ProcessLanguages {
    private static final Logger LOG = Log.of(ProcessLanguages.class);

    /** A failure, with the reader and the thread that it is from. */
    public record Sighting(RuntimeReader reader, int tid, Thrown thrown) {
        public Failure failure() {
            return thrown.failure();
        }

        /** The innermost frame of the program's own code, else of its language. */
        public Optional<StackFrame> ownFrame() {
            return framesInLanguage()
                    .filter(frame -> !reader.isLibrary(frame))
                    .findFirst()
                    .or(this::place);
        }

        /** Where it was thrown. */
        public Optional<StackFrame> place() {
            return framesInLanguage().findFirst();
        }

        /** A message or a cause may be added to a failure after its throw. */
        public Sighting completedBy(Sighting later) {
            Failure own = failure();
            return new Sighting(
                    reader,
                    tid,
                    thrown.withFailure(new Failure(
                            own.language(),
                            own.type(),
                            own.message().isEmpty() || reader.makesMessageAtEnd()
                                    ? later.failure().message()
                                    : own.message(),
                            own.causes().isEmpty() ? later.failure().causes() : own.causes(),
                            own.stack())));
        }

        private Stream<StackFrame> framesInLanguage() {
            return failure().stack().stream()
                    .filter(frame -> frame.inLanguage(failure().language()) && frame.unreadable() == null);
        }
    }

    private final Map<LanguageRuntime, RuntimeReader> found = new HashMap<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private List<ElfModule> modules = List.of();
    private List<RuntimeReader> readers = List.of();

    public List<RuntimeReader> readers(ProcessView view) {
        if (!view.modules().equals(modules)) {
            modules = view.modules();
            found.values().removeIf(reader -> !modules.contains(reader.module()));
            for (LanguageRuntime runtime : LanguageRuntimes.ALL) {
                if (!found.containsKey(runtime)) {
                    guarded(() -> runtime.find(view), Optional.<RuntimeReader>empty())
                            .ifPresent(reader -> found.put(runtime, reader));
                }
            }
            readers = LanguageRuntimes.ALL.stream()
                    .flatMap(runtime -> Stream.ofNullable(found.get(runtime)))
                    .toList();
        }
        return readers;
    }

    /** About runtimes that were refused, or could not be read. */
    public List<String> warnings() {
        return List.copyOf(warnings);
    }

    private <T> T guarded(Supplier<T> question, T otherwise) {
        try {
            return question.get();
        } catch (UnknownRuntime refusal) {
            warnings.add(Objects.requireNonNull(refusal.getMessage()));
        } catch (ForensicsException failure) {
            throw failure;
        } catch (RuntimeException | StackOverflowError error) {
            LOG.debug("a runtime's reader failed", error);
            warnings.add("some of a runtime's data could not be read: " + error);
        }
        return otherwise;
    }

    /** Empty if no runtime has more to say than the native stack. */
    public Optional<List<StackFrame>> mergedStack(ProcessView view, ThreadImage thread, RuntimeReader.Detail detail) {
        for (RuntimeReader reader : readers(view)) {
            Optional<List<StackFrame>> stack = guarded(
                    () -> reader.stack(view, thread, detail),
                    Optional.of(List.of(StackFrame.unreadable(reader.language(), "the runtime's data is damaged"))));
            if (stack.isPresent()) {
                return stack.map(ProcessLanguages::readable);
            }
        }
        return Optional.empty();
    }

    public List<StackFrame> stack(ProcessView view, ThreadImage thread, RuntimeReader.Detail detail) {
        return mergedStack(view, thread, detail).orElseGet(() -> readable(view.describe(view.unwind(thread))));
    }

    public static List<StackFrame> readable(List<StackFrame> stack) {
        return stack.stream().map(ProcessLanguages::readable).toList();
    }

    private static StackFrame readable(StackFrame frame) {
        StackFrame named = frame;
        for (LanguageRuntime runtime : LanguageRuntimes.ALL) {
            named = named.inLanguage(StackFrame.NATIVE) ? runtime.readable(named) : named;
        }
        return named;
    }

    private <T> Stream<T> fromAll(ProcessView view, Function<RuntimeReader, Collection<T>> question) {
        return readers(view).stream().flatMap(reader -> guarded(() -> question.apply(reader), List.<T>of()).stream());
    }

    public List<LanguageTask> tasks(ProcessView view, RuntimeReader.Detail detail) {
        return fromAll(view, reader -> reader.tasks(view, detail)).toList();
    }

    public List<LanguageWait> waits(ProcessView view) {
        return fromAll(view, reader -> reader.waits(view)).toList();
    }

    public Set<Long> throwSites(ProcessView view) {
        return fromAll(view, reader -> reader.throwSites(view)).collect(Collectors.toSet());
    }

    public Set<Long> throwSites(ProcessView view, RuntimeReader reader) {
        return guarded(() -> reader.throwSites(view), Set.of());
    }

    public Set<Long> fatalSites(ProcessView view) {
        return fromAll(view, reader -> reader.fatalSites(view)).collect(Collectors.toSet());
    }

    /** Empty unless the thread stands at a throw. */
    public Optional<Sighting> thrown(ProcessView view, ThreadImage thread, RuntimeReader.Detail detail) {
        return first(
                view,
                thread,
                reader -> reader.throwSites(view).contains(thread.registers().pc())
                        ? reader.thrown(view, thread, detail)
                        : Optional.empty());
    }

    public Optional<Sighting> fatal(ProcessView view, ThreadImage thread) {
        ThreadImage ending = fromAll(
                        view,
                        reader -> reader.requesterOfExit(view, thread).stream().toList())
                .findFirst()
                .orElse(thread);
        return first(view, ending, reader -> reader.fatal(view, ending));
    }

    public Optional<Sighting> printed(ProcessView view, ThreadImage thread, String errors) {
        return first(view, thread, reader -> reader.printed(errors).map(failure -> new Thrown(failure, 0, false)));
    }

    private Optional<Sighting> first(
            ProcessView view, ThreadImage thread, Function<RuntimeReader, Optional<Thrown>> question) {
        for (RuntimeReader reader : readers(view)) {
            Thrown thrown = guarded(() -> question.apply(reader), Optional.<Thrown>empty())
                    .orElse(null);
            if (thrown != null) {
                Failure failure = thrown.failure();
                return Optional.of(new Sighting(
                        reader, thread.tid(), thrown.withFailure(failure.withStack(readable(failure.stack())))));
            }
        }
        return Optional.empty();
    }
}
