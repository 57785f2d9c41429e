package dev.forensics.record.inject;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.record.memory.MappedFiles;
import java.util.List;

/**
 * An agent that may be exact unregisters rseq. glibc copes with that, but code with sequences of its own asks only once
 * whether it has rseq, and would repeat a sequence for ever.
 *
 * @param areInCode whether a mapped file has such code
 */
public record RestartableSequences(boolean areInCode) {
    /** Where librseq, TCMalloc and their kin list the sequences for debuggers. */
    private static final String SECTION = "__rseq_cs";

    /** Slow, so it comes before the process is stopped. */
    public static RestartableSequences findIn(int pid, MappedFiles files) {
        return new RestartableSequences(MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .anyMatch(entry -> entry.isExecutable()
                        && files.find(pid, entry, -1)
                                .flatMap(MappedFile::code)
                                .filter(code -> code.elf().hasSection(SECTION))
                                .isPresent()));
    }

    /** A process that has no registration has taken its fallback. */
    public boolean areUsedBy(List<StoppedThread> threads) {
        return areInCode && threads.stream().anyMatch(thread -> thread.rseq().address() != 0);
    }
}
