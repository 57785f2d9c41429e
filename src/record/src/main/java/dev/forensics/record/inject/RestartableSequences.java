package dev.forensics.record.inject;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.record.memory.MappedFiles;
import java.util.List;
import java.util.Optional;

/**
 * The agent unregisters rseq. glibc copes with that, but code with sequences of its own asks only once whether it has
 * rseq, and would repeat a sequence for ever.
 *
 * @param user the first mapped file that has such code
 */
public record RestartableSequences(int pid, Optional<String> user) {
    /** Where librseq, TCMalloc and their kin list the sequences for debuggers. */
    private static final String SECTION = "__rseq_cs";

    /** Slow, so it comes before the process is stopped. */
    public static RestartableSequences findIn(int pid, MappedFiles files) {
        Optional<String> user = MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(entry -> entry.isExecutable()
                        && files.find(pid, entry, -1)
                                .flatMap(MappedFile::code)
                                .filter(code -> code.elf().hasSection(SECTION))
                                .isPresent())
                .map(MapsEntry::name)
                .findFirst();
        return new RestartableSequences(pid, user);
    }

    /** A process that has no registration has taken its fallback. */
    public void requireUnusedBy(List<StoppedThread> threads) {
        if (user.isPresent()
                && threads.stream().anyMatch(thread -> thread.rseq().address() != 0)) {
            throw new ForensicsException("process " + pid + " relies on restartable sequences in " + user.get()
                    + ". Start it with `forensics run`, so that it takes its fallback.");
        }
    }
}
