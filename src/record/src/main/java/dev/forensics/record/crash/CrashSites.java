package dev.forensics.record.crash;

import dev.forensics.agent.Abi;
import dev.forensics.linux.abi.Signals;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.MappedFile;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Gives a failing process its crash site, while it still waits. */
public final class CrashSites {
    private static final Set<Integer> FAULTS = Set.of(Signals.SIGSEGV, Signals.SIGBUS, Signals.SIGFPE);

    private CrashSites() {}

    /** Does nothing if it has one, or does not fail. */
    public static void find(RecordedService service, RecordedProcess process, Request request) {
        boolean isExit = process.slot.endKind() == Abi.END_EXIT;
        boolean fails = isExit ? process.slot.endCode() != 0 : process.slot.endKind() == Abi.END_SIGNAL;
        if (fails && process.crashSite == null && process.agent.isPresent()) {
            CrashSite site = new CrashSite(
                    process.agent,
                    process.maps(),
                    entry -> service.files
                            .find(process.pid, entry, -1)
                            .flatMap(MappedFile::code)
                            .map(CodeFile::elf));
            // No runtime ends an exception with a fault, so a traceback before one is of something else.
            Optional<Traceback> traceback = !isExit && FAULTS.contains(process.slot.endCode())
                    ? Optional.empty()
                    : Traceback.lastIn(site.lastWords());
            process.crashSite = site.describe(
                    request.threadBlock(),
                    isExit,
                    traceback.map(Traceback::places).orElse(List.of()));
            process.printed = traceback.map(Traceback::printed).orElse(null);
        }
    }
}
