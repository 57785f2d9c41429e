package dev.forensics.record.group;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsQuery;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.memory.FileWatch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Tells a service's own processes and writes from those of others. */
final class ServiceInsiders implements FileWatch.Insiders {
    private static final long LONGEST_WRITE_NS = 20_000_000;
    private static final long LONGEST_PATIENT_WRITE_NS = 200_000_000;
    private static final long POLL_NS = 50_000;

    private final RecordedService service;

    ServiceInsiders(RecordedService service) {
        this.service = service;
    }

    /** So is a child that has yet to be discovered, or that is being followed through its exec. */
    @Override
    public boolean includes(int pid) {
        return isKnown(pid)
                || MapsQuery.mappingAt(pid, Abi.ARENA_START)
                        .filter(entry -> entry.inode() == service.arena.inode())
                        .filter(entry -> isKnown(ProcFiles.statusNumber(pid, "PPid")) || hasUndiscoveredProcess())
                        .isPresent()
                || (isKnown(ProcFiles.statusNumber(pid, "PPid")) && ProcFiles.statusNumber(pid, "TracerPid") != 0);
    }

    private boolean hasUndiscoveredProcess() {
        for (int index = service.arena.processLimit() - 1; index >= 0; index--) {
            if (service.arena.processState(index) >= Abi.PROCESS_FORKING && !service.processes.containsKey(index)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void forgetKnownMappings() {
        service.watchFiles();
    }

    private boolean isKnown(int pid) {
        return service.processes.values().stream().anyMatch(process -> process.pid == pid);
    }

    /** A thread keeps its token from before such a write until the report has been answered. */
    @Override
    public boolean areReportingWriteTo(long inode) {
        long endNs =
                System.nanoTime() + (service.options.waitsForRecorder() ? LONGEST_PATIENT_WRITE_NS : LONGEST_WRITE_NS);
        List<RecordedProcess> holders = new ArrayList<>(service.processes.values());
        while (!holders.isEmpty() && System.nanoTime() - endNs < 0) {
            for (RecordedProcess process : List.copyOf(holders)) {
                boolean isHolder = process.group.slot.isHeldBy(process.slot) && process.agent.isPresent();
                Request request = isHolder ? process.mailbox.request() : null;
                // The request may be another thread's, behind which the holder's has to wait.
                if (request != null && process.agent.local(Abi.LOCAL_AT_REPORTED_INODE) == (int) inode) {
                    return true;
                }
                if (!isHolder || (request != null && isFromHolder(process, request))) {
                    holders.remove(process);
                }
            }
            LockSupport.parkNanos(POLL_NS);
        }
        return false;
    }

    private static boolean isFromHolder(RecordedProcess process, Request request) {
        return (byte) process.memory.readInt(request.threadBlock() + Abi.THREAD_AT_MODE) == Abi.MODE_HOLDER;
    }
}
