package dev.forensics.x86.ptrace;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.HostCpu;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import dev.forensics.x86.ptrace.Tracee.Resume;
import dev.forensics.x86.ptrace.Tracee.Rseq;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/**
 * A tracee in a ptrace stop, the only kind that has registers. One comes from a wait, or from {@link Tracee#ifStopped}.
 * SIGKILL can end the stop at any time, and these methods then throw.
 */
public final class StoppedTracee {
    private static final int POKE_USER = 6;
    private static final int PEEK_USER = 3;
    private static final int GET_REGISTERS = 12;
    private static final int SET_REGISTERS = 13;
    private static final int DETACH = 17;
    private static final int SET_OPTIONS = 0x4200;
    private static final int GET_SIGNAL_INFO = 0x4202;
    private static final int GET_REGISTER_SET = 0x4204;
    private static final int SET_REGISTER_SET = 0x4205;
    private static final int GET_SIGNAL_MASK = 0x420a;
    private static final int SET_SIGNAL_MASK = 0x420b;
    private static final int GET_SECCOMP_FILTER = 0x420c;
    private static final int GET_RSEQ = 0x420f;
    private static final int XSAVE_REGISTER_SET = 0x202;
    private static final int DEBUG_REGISTERS_AT = 848;

    private final Tracee tracee;

    StoppedTracee(Tracee tracee) {
        this.tracee = tracee;
    }

    public int tid() {
        return tracee.tid();
    }

    private long ptrace(int request, long address, long data) {
        return tracee.ptrace(request, address, data);
    }

    private long require(int request, long address, long data) {
        long result = ptrace(request, address, data);
        return Kernel.isError(result) ? Kernel.require(result, "control thread " + tid()) : result;
    }

    boolean isStillStopped() {
        return ptrace(GET_REGISTERS, 0, NativeBuffer.arguments(0).address()) == 0;
    }

    public void setOptions(int options) {
        require(SET_OPTIONS, 0, options);
    }

    /** Returns the tracee to wait for. One that has died meanwhile shows that at the next wait. */
    public Tracee resume(Resume how, int signal) {
        ptrace(how.request, 0, signal);
        return tracee;
    }

    public boolean detach(int signal) {
        return ptrace(DETACH, 0, signal) == 0;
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
        HostCpu cpu = HostCpu.get();
        return cpu.features().contains(CpuFeature.XSAVEC)
                ? VectorState.fromExpandedXsave(xsave(), cpu.componentOffsets())
                : VectorState.fromXsave(xsave(), cpu.componentOffsets());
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
