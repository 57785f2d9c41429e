package dev.forensics.report.probe;

import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.util.List;
import java.util.Map;

/** One way to find a probe's place in a process, and to read its expressions there. */
interface ProbeLanguage {
    /** The script's entry for each instruction, in modules that it has not been asked about before. */
    Map<Long, Long> sitesIn(List<ElfModule> modules, ProcessView view);

    /** Whether the place has turned out to exist. */
    boolean hasFoundPlace();
}
