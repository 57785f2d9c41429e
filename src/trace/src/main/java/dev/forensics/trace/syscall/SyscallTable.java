package dev.forensics.trace.syscall;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Every x86-64 system call. */
public final class SyscallTable {
    /** Numbers from here on belong to the x32 ABI. */
    static final int NUMBER_LIMIT = 512;

    private static final Map<Integer, Syscall> BY_NUMBER = index(List.of(
            TransferCalls.rows(),
            DescriptorCalls.rows(),
            PathCalls.rows(),
            AttributeCalls.rows(),
            MountCalls.rows(),
            SocketCalls.rows(),
            PollCalls.rows(),
            MemoryCalls.rows(),
            ProcessCalls.rows(),
            CredentialCalls.rows(),
            SchedulingCalls.rows(),
            SignalCalls.rows(),
            TimeCalls.rows(),
            FutexCalls.rows(),
            IpcCalls.rows(),
            MachineCalls.rows(),
            AsynchronousCalls.rows(),
            UnimplementedCalls.rows()));

    private SyscallTable() {}

    public static Optional<Syscall> lookup(int number) {
        return Optional.ofNullable(BY_NUMBER.get(number));
    }

    /** The kernel's name for a call, or "syscall_999" for a number that has none. */
    public static String name(int number) {
        Syscall call = BY_NUMBER.get(number);
        return call == null ? "syscall_" + number : call.name();
    }

    /** All calls, in the order of their numbers. */
    public static List<Syscall> all() {
        List<Syscall> calls = new ArrayList<>();
        for (int number = 0; number < NUMBER_LIMIT; number++) {
            Syscall call = BY_NUMBER.get(number);
            if (call != null) {
                calls.add(call);
            }
        }
        return Collections.unmodifiableList(calls);
    }

    private static Map<Integer, Syscall> index(List<List<Row>> areas) {
        Map<Integer, Syscall> calls = new HashMap<>();
        for (List<Row> area : areas) {
            for (Row row : area) {
                Syscall call = row.build();
                if (calls.put(call.number(), call) != null) {
                    throw new IllegalStateException("two rows have the number of " + call.name());
                }
            }
        }
        return calls;
    }
}
