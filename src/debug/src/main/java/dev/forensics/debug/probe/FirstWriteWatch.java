package dev.forensics.debug.probe;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.cpu.Registers;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Shows a process at the first write to each of some pages, which is when a page begins to take memory. */
public final class FirstWriteWatch extends StackWatch {
    private static final int ANY_ACCESS = Kernel.PROT_READ | Kernel.PROT_WRITE | Kernel.PROT_EXEC;

    private final Map<Integer, List<PageOrigin>> byBirth;
    /** Those that are empty now. */
    private Set<Long> watched = new HashSet<>();
    /** Those of them that may be open to writes. */
    private final Set<Long> open = new HashSet<>();

    private int changes;
    private int pagesFoundInUse;

    /** The pages' changes are counted from where the process stands now. */
    public FirstWriteWatch(
            IncidentStreams recording, ReplayProcess process, List<PageOrigin> pages, Observer observer) {
        super(recording, process, observer);
        byBirth = pages.stream().collect(Collectors.groupingBy(PageOrigin::changes));
        watchNewborn();
    }

    /** How many had been written to before the watch began. */
    public int pagesFoundInUse() {
        return pagesFoundInUse;
    }

    private void watchNewborn() {
        for (PageOrigin page : byBirth.getOrDefault(changes, List.of())) {
            RangeSet range = RangeSet.of(page.address(), page.address() + Kernel.PAGE_BYTES);
            if (process.memory().pageMap().privatePages(range).isEmpty()) {
                watched.add(page.address());
                open.add(page.address());
            } else {
                pagesFoundInUse++;
            }
        }
    }

    @Override
    public void changed(Event event) {
        if (event instanceof Event.AddressSpace change) {
            if (change.change() == Event.Change.MOVE) {
                watched = watched.stream()
                        .map(page -> PageOrigin.covers(change, page) ? page - change.address() + change.first() : page)
                        .collect(Collectors.toCollection(HashSet::new));
            } else if (change.change() == Event.Change.PROTECT) {
                watched.stream().filter(page -> PageOrigin.covers(change, page)).forEach(open::add);
            }
            changes++;
            watchNewborn();
            closePages();
        }
    }

    private void closePages() {
        open.forEach(page -> process.space().restrictPage(page, ANY_ACCESS & ~Kernel.PROT_WRITE));
        open.clear();
    }

    @Override
    public void beforeFork() {
        watched.forEach(page -> process.space().restrictPage(page, ANY_ACCESS));
        open.addAll(watched);
    }

    @Override
    public void played() {
        closePages();
    }

    @Override
    public void beforeRun(ReplayThread thread) {
        closePages();
    }

    @Override
    public Arrival run(Registers from, boolean isOneStep) {
        closePages();
        return super.run(from, isOneStep);
    }

    @Override
    public boolean absorbs(Arrival arrival) {
        if (arrival.stop() instanceof Stop.Signalled fault
                && fault.signal() == Signals.SIGSEGV
                && process.space()
                        .at(fault.address())
                        .filter(Mapping::isWritable)
                        .isPresent()
                && watched.remove(Kernel.pageStart(fault.address()))) {
            process.space().restrictPage(Kernel.pageStart(fault.address()), ANY_ACCESS);
            show(arrival.registers());
            return true;
        }
        return false;
    }
}
