package dev.forensics.report.language.go;

import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads one process's Go runtime. */
final class GoReader implements RuntimeReader {
    private static final Pattern STANDARD = Pattern.compile(
            "(archive|bufio|bytes|compress|container|context|crypto|database|encoding|errors|fmt|hash|html|internal|io"
                    + "|log|maps|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall"
                    + "|text|time|unicode|vendor)/");

    private final GoProgram program;
    private final Set<Long> sites;

    /** The folder of the standard library's sources, which is empty in a build with {@code -trimpath}. */
    private final String libraryRoot;

    GoReader(GoProgram program) {
        this.program = program;
        sites = GoPanics.sites(program.table);
        libraryRoot = program.table
                .function("runtime.main")
                .map(main -> main.callsAt(main.entry).get(0).frame().file())
                .orElse("")
                .replaceFirst("runtime/proc\\.go$", "");
    }

    GoTable table() {
        return program.table;
    }

    @Override
    public String language() {
        return GoRuntime.LANGUAGE;
    }

    @Override
    public ElfModule module() {
        return program.table.module;
    }

    private Optional<GoScheduler> scheduler(ProcessView view) {
        return program.isLoaded(view) ? Optional.of(new GoScheduler(program, view)) : Optional.empty();
    }

    @Override
    public Optional<List<StackFrame>> stack(ProcessView view, ThreadImage thread, Detail detail) {
        return scheduler(view)
                .flatMap(scheduler -> Optional.of(GoWalk.ofThread(scheduler, thread))
                        .filter(frames -> !GoFrame.compiled(frames).isEmpty())
                        .map(new GoStacks(scheduler, detail)::describe));
    }

    @Override
    public List<LanguageTask> tasks(ProcessView view, Detail detail) {
        return scheduler(view).map(scheduler -> tasks(scheduler, detail)).orElse(List.of());
    }

    private static List<LanguageTask> tasks(GoScheduler scheduler, Detail detail) {
        List<Goroutine> goroutines = Goroutine.all(scheduler);
        GoWaits waits = new GoWaits(scheduler, goroutines);
        return goroutines.stream()
                .map(goroutine -> new LanguageTask(
                        GoRuntime.LANGUAGE,
                        "goroutine " + goroutine.id(),
                        scheduler
                                .threadOf(goroutine.address())
                                .map(ThreadImage::tid)
                                .orElse(null),
                        waits.describe(goroutine).orElse(null),
                        new GoStacks(scheduler, detail).describe(goroutine.frames()),
                        waits.isInCycle(goroutine)))
                .toList();
    }

    @Override
    public Set<Long> throwSites(ProcessView view) {
        return sites;
    }

    @Override
    public Optional<Thrown> thrown(ProcessView view, ThreadImage thread, Detail detail) {
        return scheduler(view).flatMap(scheduler -> new GoPanics(scheduler, thread).latest(detail));
    }

    @Override
    public Optional<Thrown> fatal(ProcessView view, ThreadImage thread) {
        return thrown(view, thread, Detail.VALUES);
    }

    /** Only then does it call an error's own method. */
    @Override
    public boolean makesMessageAtEnd() {
        return true;
    }

    /** The standard library, and modules that were fetched or vendored. */
    @Override
    public boolean isLibrary(StackFrame frame) {
        String file = frame.file();
        if (file == null || file.contains("/vendor/") || file.contains("@v") || file.startsWith("<")) {
            return true;
        }
        return libraryRoot.isEmpty() ? STANDARD.matcher(file).lookingAt() : file.startsWith(libraryRoot);
    }
}
