package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.proc.ResourceLimit;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * Raises a process's limits on memory before an injection, so that the agent's memory is not taken from the program.
 * From then on the agent keeps them (see address_limits.c).
 */
public final class AddressLimits {
    /** Where a limit cannot be raised, the agent goes in only if the program is this far from it. */
    private static final long COMFORTABLE_BYTES = 64L << 20;

    private final int pid;
    private final List<Padded> limits = new ArrayList<>();

    private record Padded(ResourceLimit.Kind kind, ResourceLimit program, ResourceLimit before, ResourceLimit real) {}

    /** @param earlier what an earlier agent of the process, or of the one before its exec, knew of its limits */
    public AddressLimits(int pid, byte[] earlier) {
        this.pid = pid;
        ByteBuffer known = ByteBuffer.wrap(earlier).order(ByteOrder.LITTLE_ENDIAN);
        for (ResourceLimit.Kind kind : List.of(ResourceLimit.Kind.DATA, ResourceLimit.Kind.ADDRESS_SPACE)) {
            ResourceLimit shown = new ResourceLimit(known.getLong(), known.getLong());
            ResourceLimit imposed = new ResourceLimit(known.getLong(), known.getLong());
            ResourceLimit real = ResourceLimit.of(pid, kind);
            limits.add(new Padded(kind, real.equals(imposed) ? shown : real, real, real));
        }
    }

    public void raise() {
        limits.replaceAll(limit -> new Padded(limit.kind, limit.program, limit.before, raise(limit)));
    }

    private ResourceLimit raise(Padded limit) {
        ResourceLimit wanted = limit.program.plus(Abi.LIMIT_ALLOWANCE);
        if (wanted.equals(limit.before) || wanted.impose(pid, limit.kind)) {
            return wanted;
        }
        long usedBytes = ProcFiles.statusBytes(pid, limit.kind.usageField());
        if (Long.compareUnsigned(limit.before.hard(), usedBytes + COMFORTABLE_BYTES) < 0) {
            throw new ForensicsException("its limit on " + limit.kind.label() + " leaves no room for the agent."
                    + " Raise it, or give the recorder CAP_SYS_RESOURCE.");
        }
        ResourceLimit highest =
                new ResourceLimit(wanted.atMost(limit.before.hard()).soft(), limit.before.hard());
        return highest.impose(pid, limit.kind) ? highest : limit.before;
    }

    /** After a failed injection. */
    public void undo() {
        limits.forEach(limit -> lower(limit, limit.before));
    }

    /** For a new program that goes on without an agent. */
    public void removePadding() {
        limits.forEach(limit -> lower(limit, limit.program));
    }

    private void lower(Padded limit, ResourceLimit right) {
        if (!right.equals(limit.real)) {
            right.impose(pid, limit.kind);
        }
    }

    /** As the agent has them. */
    public byte[] encode() {
        ByteBuffer out = ProcessMemory.littleEndian(Abi.PADDED_LIMITS * Abi.PADDED_LIMIT_SIZE);
        limits.forEach(limit -> out.putLong(limit.program.soft())
                .putLong(limit.program.hard())
                .putLong(limit.real.soft())
                .putLong(limit.real.hard()));
        return out.array();
    }
}
