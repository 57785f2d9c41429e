package dev.forensics.daemon.selector;

import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The first process of one container. It is the same selector across restarts, so the recorder stays open. */
public final class ContainerSelector implements ProcessSelector {
    private volatile RunningContainer latest;

    public ContainerSelector(RunningContainer container) {
        latest = container;
    }

    public RunningContainer latest() {
        return latest;
    }

    /** For another start with the same identity. */
    public void follow(RunningContainer container) {
        latest = container;
    }

    /** A process gives up its memory, and with it the link to its program, before the kernel kills its namespace. */
    public boolean isEnding() {
        ProcessId init = latest.init();
        return !init.stillRuns()
                || ProcFiles.threads(init.pid()).stream()
                        .allMatch(tid -> ProcFiles.link(init.pid(), "task/" + tid + "/exe")
                                .isEmpty());
    }

    @Override
    public List<Integer> find(List<ProcessTable.Entry> table) {
        ProcessId init = latest.init();
        return init.stillRuns() ? List.of(init.pid()) : List.of();
    }

    /** Empty, since the watch for containers reports its starts. */
    @Override
    public Lookout lookout() {
        return new Lookout(List.of(), Set.of(), List::of);
    }

    @Override
    public String describe() {
        return "container " + latest.identity().path();
    }

    @Override
    public boolean needsTable() {
        return false;
    }

    @Override
    public Optional<ContainerIdentity> container() {
        return Optional.of(latest.identity());
    }
}
