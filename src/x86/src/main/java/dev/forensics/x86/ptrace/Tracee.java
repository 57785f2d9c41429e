package dev.forensics.x86.ptrace;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.x86.cpu.HostCpu;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** One task under ptrace. Every method must be called by the Java thread that attached it. */
public record Tracee(int tid) {
    public static final int OPTION_MARK_CALLS = 1;
    public static final int OPTION_TRACE_EXEC = 0x10;
    public static final int OPTION_TRACE_FORK = 2;
    public static final int OPTION_KILL_ON_EXIT = 0x100000;
    public static final int EVENT_EXEC = 4;

    private static final int POKE_USER = 6;
    private static final int PEEK_USER = 3;
    private static final int GET_REGISTERS = 12;
    private static final int SET_REGISTERS = 13;
    private static final int DETACH = 17;
    private static final int SET_OPTIONS = 0x4200;
    private static final int GET_SIGNAL_INFO = 0x4202;
    private static final int GET_REGISTER_SET = 0x4204;
    private static final int SET_REGISTER_SET = 0x4205;
    private static final int SEIZE = 0x4206;
    private static final int INTERRUPT = 0x4207;
    private static final int GET_SIGNAL_MASK = 0x420a;
    private static final int SET_SIGNAL_MASK = 0x420b;
    private static final int GET_SECCOMP_FILTER = 0x420c;
    private static final int GET_RSEQ = 0x420f;
    private static final int XSAVE_REGISTER_SET = 0x202;
    private static final int DEBUG_REGISTERS_AT = 848;
    private static final int WAIT_FOR_ALL = 0x40000000;
    private static final int CALL_STOP = Signals.SIGTRAP | 0x80;

    /** How a tracee goes on. */
    public enum Resume {
        FREELY(7),
        TO_NEXT_CALL(24),
        WITHOUT_CALLS(31),
        ONE_STEP_WITHOUT_CALLS(32);

        private final int request;

        Resume(int request) {
            this.request = request;
        }
    }

    /** A thread's registered restartable-sequence area. */
    public record Rseq(long address, int length, int signature) {}

    private long ptrace(int request, long address, long data) {
        return Kernel.call(Call.PTRACE, request, tid, address, data);
    }

    private long require(int request, long address, long data) {
        long result = ptrace(request, address, data);
        return Kernel.isError(result) ? Kernel.require(result, "control thread " + tid) : result;
    }

    /** Returns zero or a negative error number. */
    public long seize(int options) {
        return ptrace(SEIZE, 0, options);
    }

    public void setOptions(int options) {
        require(SET_OPTIONS, 0, options);
    }

    public void interrupt() {
        ptrace(INTERRUPT, 0, 0);
    }

    /** A tracee that has died meanwhile shows that at the next wait. */
    public void resume(Resume how, int signal) {
        ptrace(how.request, 0, signal);
    }

    public boolean detach(int signal) {
        return ptrace(DETACH, 0, signal) == 0;
    }

    public TraceeState await() {
        return waitFor(0);
    }

    public TraceeState poll() {
        return waitFor(1);
    }

    private TraceeState waitFor(int flags) {
        NativeBuffer word = NativeBuffer.arguments(0);
        long result = Kernel.callToEnd(Call.WAIT4, tid, word.address(), WAIT_FOR_ALL | flags, 0);
        if (result <= 0) {
            return result == 0 ? new TraceeState.Running() : new TraceeState.Gone(-1);
        }
        int status = word.bytes().getInt(0);
        int signal = (status >> 8) & 0xff;
        if ((status & 0xff) != 0x7f) {
            return new TraceeState.Gone(status);
        }
        if (status >>> 16 != 0) {
            return new TraceeState.AtEvent(status >>> 16, signal);
        }
        return signal == CALL_STOP ? new TraceeState.AtCall() : new TraceeState.AtSignal(signal);
    }

    public boolean isStopped() {
        return ptrace(GET_REGISTERS, 0, NativeBuffer.arguments(0).address()) == 0;
    }

    public UserRegisters registers() {
        NativeBuffer buffer = NativeBuffer.arguments(0);
        require(GET_REGISTERS, 0, buffer.address());
        return new UserRegisters(buffer.copy(0, UserRegisters.BYTES));
    }

    /** Also cancels the restart of any system call that the thread was in. */
    public void setRegisters(Registers registers, long gsBase) {
        NativeBuffer buffer = NativeBuffer.arguments(UserRegisters.BYTES);
        UserRegisters.encode(registers, gsBase, buffer.bytes());
        require(SET_REGISTERS, 0, buffer.address());
    }

    /** Keeps the system call that the registers name, so the kernel restarts it if its result says so. */
    public void setRegisters(UserRegisters registers) {
        NativeBuffer buffer = NativeBuffer.arguments(0);
        buffer.bytes().put(0, registers.toBytes());
        require(SET_REGISTERS, 0, buffer.address());
    }

    /** In a call with a mask of its own, such as ppoll, this is the mask that follows the call. */
    public long signalMask() {
        NativeBuffer word = NativeBuffer.arguments(0);
        require(GET_SIGNAL_MASK, Long.BYTES, word.address());
        return word.bytes().getLong(0);
    }

    public void setSignalMask(long mask) {
        NativeBuffer word = NativeBuffer.arguments(0);
        word.bytes().putLong(0, mask);
        require(SET_SIGNAL_MASK, Long.BYTES, word.address());
    }

    private byte[] xsave() {
        NativeBuffer vector = NativeBuffer.arguments(0);
        vector.bytes().putLong(0, NativeBuffer.data().address()).putLong(8, 1 << 16);
        require(GET_REGISTER_SET, XSAVE_REGISTER_SET, vector.address());
        return NativeBuffer.data().copy(0, (int) vector.bytes().getLong(8));
    }

    public VectorState vectors() {
        return VectorState.fromXsave(xsave(), HostCpu.get().componentOffsets());
    }

    public void setVectors(VectorState vectors) {
        byte[] xsave = xsave();
        vectors.toXsave(xsave, HostCpu.get().componentOffsets());
        NativeBuffer.data().bytes().put(0, xsave);
        NativeBuffer vector = NativeBuffer.arguments(0);
        vector.bytes().putLong(0, NativeBuffer.data().address()).putLong(8, xsave.length);
        require(SET_REGISTER_SET, XSAVE_REGISTER_SET, vector.address());
    }

    /** The 128 bytes of siginfo of the signal that it stopped for. */
    public ByteBuffer signalInfo() {
        NativeBuffer buffer = NativeBuffer.arguments(0);
        require(GET_SIGNAL_INFO, 0, buffer.address());
        return ByteBuffer.wrap(buffer.copy(0, 128)).order(ByteOrder.LITTLE_ENDIAN);
    }

    public void setDebugRegister(int index, long value) {
        require(POKE_USER, DEBUG_REGISTERS_AT + (long) index * Long.BYTES, value);
    }

    public long debugRegister(int index) {
        NativeBuffer word = NativeBuffer.arguments(0);
        require(PEEK_USER, DEBUG_REGISTERS_AT + (long) index * Long.BYTES, word.address());
        return word.bytes().getLong(0);
    }

    /** Empty before Linux 5.13, which cannot tell. */
    public Optional<Rseq> rseq() {
        NativeBuffer buffer = NativeBuffer.arguments(24);
        if (ptrace(GET_RSEQ, 24, buffer.address()) < 0) {
            return Optional.empty();
        }
        ByteBuffer bytes = buffer.bytes();
        return Optional.of(new Rseq(bytes.getLong(0), bytes.getInt(8), bytes.getInt(12)));
    }

    /** The BPF instructions of one of its seccomp filters. Needs CAP_SYS_ADMIN, and no filter on this JVM. */
    public Optional<byte[]> seccompFilter(int index) {
        long count = ptrace(GET_SECCOMP_FILTER, index, NativeBuffer.data().address());
        return count < 0 ? Optional.empty() : Optional.of(NativeBuffer.data().copy(0, (int) count * Long.BYTES));
    }
}
