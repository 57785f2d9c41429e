package dev.forensics.record.crash;

import dev.forensics.agent.Abi;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.MappedFile;

/** Gives a failing process its crash site, while it still waits. */
public final class CrashSites {
    private CrashSites() {}

    /** Does nothing if it has one, or does not fail. */
    public static void find(RecordedService service, RecordedProcess process, Request request) {
        boolean isExit = process.slot.endKind() == Abi.END_EXIT;
        boolean fails = isExit ? process.slot.endCode() != 0 : process.slot.endKind() == Abi.END_SIGNAL;
        if (fails && process.crashSite == null && process.agent.isPresent()) {
            process.crashSite = new CrashSite(
                            process.agent,
                            process.maps(),
                            entry -> service.files
                                    .find(process.pid, entry, -1)
                                    .flatMap(MappedFile::code)
                                    .map(CodeFile::elf))
                    .describe(request.threadBlock(), isExit);
        }
    }
}
