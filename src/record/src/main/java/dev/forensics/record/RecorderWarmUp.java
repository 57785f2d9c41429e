package dev.forensics.record;

import dev.forensics.linux.glibc.GlibcFiles;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.record.code.CodeFile;
import dev.forensics.trace.syscall.AgentTable;
import dev.forensics.x86.code.InstructionScanner;
import dev.forensics.x86.cpu.HostCpu;

/** Loads the slow classes, and scans the C library that most services share with this JVM. */
final class RecorderWarmUp {
    private RecorderWarmUp() {}

    static void run() {
        HostCpu.get();
        AgentTable.encode(true);
        InstructionScanner.warmUp();
        for (MapsEntry entry :
                MapsEntry.parse(ProcFiles.bytes((int) ProcessHandle.current().pid(), "maps"))) {
            String name = entry.path().substring(entry.path().lastIndexOf('/') + 1);
            if (entry.isExecutable() && (GlibcFiles.isLibrary(name) || GlibcFiles.mayBeLoader(name))) {
                Descriptor.open(entry.path(), Descriptor.READ_ONLY).ifPresent(file -> {
                    try (file) {
                        file.status().ifPresent(status -> CodeFile.of(file, status));
                    }
                });
            }
        }
    }
}
