package dev.forensics.report.probe;

import dev.forensics.debug.probe.ProbeProgram;
import dev.forensics.debug.probe.ProcessWatch;
import dev.forensics.debug.probe.ReplayClock;
import dev.forensics.debug.probe.ScriptWatch;
import dev.forensics.debug.probe.WatchedReplay;
import dev.forensics.debug.travel.ProgramState;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.replay.engine.Divergence;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.x86.code.Script;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/** Replays an incident with one probe in it. */
public final class ProbeRun implements WatchedReplay.Watcher, ProbeProgram {
    private static final int MOST_EXPRESSIONS = 32;

    /**
     * What to ask.
     *
     * @param pid zero for all processes
     * @param scratch an empty directory
     */
    public record Options(
            ProbePlace place, List<String> expressions, int pid, Path scratch, List<Path> debugDirectories) {}

    /** Where the hits go, in the order of their times. */
    public record Output(Function<ProbeHit, String> format, Consumer<String> lines, BooleanSupplier isSatisfied) {}

    /** {@code warnings} say what could not be searched. */
    public record Result(long hits, boolean hasFoundPlace, List<Divergence> divergences, List<String> warnings) {}

    private final IncidentStreams recording;
    private final Output output;
    private final ProcessViews views;
    private final HitSpool spool;
    private final Script script = new Script(MEMORY);
    private final ProbePoints points = new ProbePoints();
    private final ProcessLanguages languages = new ProcessLanguages();
    private final NativeProbes machineCode;
    private final PythonProbes python;
    private final Map<ElfModule, Map<Long, Long>> sites = new HashMap<>();
    private long hits;
    private boolean isSatisfied;

    private ProbeRun(IncidentStreams recording, Options options, Output output, Symbolizer symbols, HitSpool spool) {
        this.recording = recording;
        this.output = output;
        this.views = new ProcessViews(symbols);
        this.spool = spool;
        Map<String, ProbeExpression> expressions = new LinkedHashMap<>();
        options.expressions.forEach(text -> expressions.put(text.strip(), ProbeParser.parse(text)));
        if (expressions.size() > MOST_EXPRESSIONS) {
            throw new ForensicsException("a probe can print at most " + MOST_EXPRESSIONS + " expressions");
        }
        this.machineCode = new NativeProbes(options.place, expressions, script, points, languages);
        this.python = new PythonProbes(options.place, expressions, script, points, languages);
    }

    public static Result run(IncidentStreams recording, Options options, Output output) {
        try (Symbolizer symbols = new Symbolizer(recording.file(), options.scratch, options.debugDirectories);
                HitSpool spool = new HitSpool(options.scratch.resolve("hits"))) {
            ProbeRun run = new ProbeRun(recording, options, output, symbols, spool);
            List<Divergence> divergences = WatchedReplay.play(recording, options.pid, run);
            run.requirePrintable();
            run.print();
            List<String> warnings = new ArrayList<>(run.languages.warnings());
            symbols.missingUnwinder().ifPresent(why -> warnings.add("machine code was not searched, because " + why));
            warnings.addAll(symbols.warnings());
            return new Result(
                    run.hits, run.machineCode.hasFoundPlace() || run.python.hasFoundPlace(), divergences, warnings);
        }
    }

    /** A Python function may have the name of one in a library, of which the expressions then say nothing. */
    private void requirePrintable() {
        machineCode.objection().filter(why -> !python.hasFoundPlace()).ifPresent(why -> {
            throw new ForensicsException(why);
        });
    }

    private void print() {
        spool.drain(line -> {
            hits++;
            output.lines.accept(line);
        });
        isSatisfied = output.isSatisfied.getAsBoolean();
    }

    @Override
    public ProcessWatch watch(ReplayProcess process, ReplayClock clock) {
        return new ScriptWatch(recording, process, clock, this);
    }

    @Override
    public void endStretch(long stream, boolean stands) {
        spool.settle(stream, stands);
        if (recording.streams().size() == 1 && (machineCode.objection().isEmpty() || python.hasFoundPlace())) {
            print();
        }
    }

    @Override
    public boolean isSatisfied() {
        return isSatisfied;
    }

    @Override
    public Script script() {
        return script;
    }

    @Override
    public Map<Long, Long> sites(ProgramState state) {
        ProcessView view = views.of(state);
        List<ElfModule> fresh = view.modules().stream()
                .filter(module -> !sites.containsKey(module))
                .toList();
        fresh.forEach(module -> sites.put(module, new HashMap<>()));
        if (!fresh.isEmpty()) {
            for (ProbeLanguage language : List.of(python, machineCode)) {
                language.sitesIn(fresh, view)
                        .forEach((pc, entry) ->
                                view.moduleAt(pc).map(sites::get).ifPresent(known -> known.put(pc, entry)));
            }
            if (!python.isWatching()) {
                requirePrintable();
            }
        }
        Map<Long, Long> present = new HashMap<>();
        for (ElfModule module : view.modules()) {
            sites.getOrDefault(module, Map.of())
                    .forEach((pc, entry) -> view.mappingAt(pc)
                            .filter(code -> code.isExecutable() && !code.isWritable())
                            .ifPresent(code -> present.put(pc, entry)));
        }
        return present;
    }

    @Override
    public void answer(long question, ProgramState state, ProcessMemory tables) {
        python.describeCode(question, views.of(state), tables);
    }

    @Override
    public void read(ByteBuffer log, int pid, ReplayClock clock) {
        ProbeHit hit = points.read(log, pid, clock, recording.manifest().startNs());
        spool.add(clock.stream(), hit.timeNs(), output.format.apply(hit));
    }
}
