package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.agent.Binaries;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.cpu.Registers;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.ptrace.Tracee;
import dev.forensics.linux.ptrace.TraceeState;
import dev.forensics.linux.ptrace.UserRegisters;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.Arena;
import dev.forensics.record.code.CodePatcher;
import dev.forensics.record.code.FreeGaps;
import dev.forensics.record.sandbox.SeccompCheck;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Maps the agent into a stopped process and sends its threads there.
 *
 * <p>The recorder may die between any two steps. The stub (boot.S) puts its thread back by itself, and a thread that
 * arrives in the agent before the last write here does the same.
 */
public final class Injector {
    private static final byte[] STUB = Binaries.BOOT_STUB.read();
    private static final int MAX_STOPS = 1000;
    private static final int MSG_DONTWAIT_AND_NOSIGNAL = 0x4040;

    private final Descriptor image;
    private final Arena arena;
    private final SeccompCheck seccomp = new SeccompCheck();

    /** A thread in a ptrace stop, with the registers that it is to go on with. */
    public record StoppedThread(Tracee tracee, Registers registers, Tracee.Rseq rseq) {}

    /** The agent's view of its process. {@code streams} identifies stdout and stderr as in private.h. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Assignment(int slot, byte[] streams, boolean checkpointAtExit) {}

    public Injector(Descriptor image, Arena arena) {
        this.image = image;
        this.arena = arena;
    }

    /** The threads stay stopped. After a failure they go on as if nothing had happened, once detached. */
    public void inject(PidHandle process, ProcessMemory memory, List<StoppedThread> threads, Assignment assignment) {
        boolean mayTrackWrites = true;
        for (StoppedThread thread : threads) {
            mayTrackWrites &= seccomp.examine(thread.tracee, thread.rseq.address() != 0);
        }
        List<MapsEntry> maps = memory.maps();
        long stub = StubSite.find(memory, maps, STUB.length + Registers.BYTES);
        Optional<MapsEntry> vdso = maps.stream().filter(MapsEntry::isVdso).findFirst();
        // A thread may still be in an earlier agent's trampolines, so they stay, and the rest of their space is used.
        List<Long> areas = new ArrayList<>(new AgentMemory(memory).trampolineAreas());
        areas.subList(0, Math.max(0, areas.size() - Abi.MAX_TRAMPOLINE_AREAS / 2))
                .clear();
        long trampolines = vdso.filter(entry -> !new CodePatcher(memory, memory::write).hasRoomForVdso(entry))
                .map(entry -> new FreeGaps(maps)
                        .findNear(entry.start(), Abi.TRAMPOLINE_AREA_BYTES)
                        .orElse(0))
                .orElse(0L);
        areas.add(trampolines);
        StoppedThread first = threads.get(0);
        ByteBuffer code =
                ProcessMemory.littleEndian(STUB.length + Registers.BYTES).put(STUB);
        first.registers.write(code);
        byte[] overwritten = memory.read(stub, code.capacity());
        if (!memory.write(stub, code.array())) {
            throw new ForensicsException("this kernel forbids writing to a process's code (proc_mem.force_override)."
                    + " Boot with proc_mem.force_override=always.");
        }
        first.tracee.setRegisters(first.registers.copy().set(Registers.RIP, stub), 0);
        runStub(first.tracee, stub, () -> handOverFiles(process, memory, threads.size(), trampolines));
        requireMapped(memory);
        for (int index = 0; index < threads.size(); index++) {
            sendToAgent(memory, threads.get(index), index);
        }
        memory.write(stub, overwritten);
        AgentMemory agent = new AgentMemory(memory);
        agent.setLocal(Abi.LOCAL_AT_SLOT, assignment.slot);
        agent.setLocal(Abi.LOCAL_AT_THREAD_LIMIT, threads.size());
        agent.setLocal(Abi.LOCAL_AT_LIVE_THREADS, threads.size());
        agent.setLocal(Abi.LOCAL_AT_CHECKPOINT_AT_EXIT, assignment.checkpointAtExit ? 1 : 0);
        memory.write(AgentMemory.LOCAL + Abi.LOCAL_AT_STREAMS, assignment.streams);
        for (int index = 0; index < areas.size(); index++) {
            memory.writeLong(
                    AgentMemory.LOCAL + Abi.LOCAL_AT_TRAMPOLINE_AREAS + (long) index * Long.BYTES, areas.get(index));
        }
        vdso.ifPresent(entry -> {
            memory.writeLong(AgentMemory.LOCAL + Abi.LOCAL_AT_NATIVE_VDSO, entry.start());
            agent.setLocal(Abi.LOCAL_AT_NATIVE_VDSO_BYTES, (int) entry.length());
        });
        if (!mayTrackWrites) {
            memory.writeInt(Abi.DATA_START + Abi.AGENT_DATA_AT_SETTINGS + Abi.SETTINGS_AT_TRACKS_WRITES, 0);
        }
        agent.setLocal(Abi.LOCAL_AT_MAY_START, 1);
    }

    /** Returns when the stub's last call is done. Signals are passed on, so their handlers may run in between. */
    private static void runStub(Tracee tracee, long stub, Runnable whenSocketsExist) {
        boolean isInCall = false;
        int signal = 0;
        for (int stops = 0; stops < MAX_STOPS; stops++) {
            tracee.resume(Tracee.Resume.TO_NEXT_CALL, signal);
            TraceeState state = Stops.await(tracee);
            signal = state instanceof TraceeState.AtSignal pending ? pending.signal() : 0;
            if (state instanceof TraceeState.AtCall) {
                isInCall = !isInCall;
                UserRegisters registers = tracee.registers();
                long offset = registers.program().pc() - stub;
                if (isInCall || offset < 0 || offset >= STUB.length) {
                    continue;
                }
                long result = registers.program().get(Registers.RAX);
                if (registers.callNumber() == Call.MUNMAP.number()
                        && registers.program().get(Registers.RDI) == Abi.BOOT_PAGE) {
                    return;
                }
                Kernel.require(result, "map the agent (the process's limits or sandbox forbid it)");
                if (registers.callNumber() == Call.SOCKETPAIR.number()) {
                    whenSocketsExist.run();
                }
            }
        }
        throw new ForensicsException("the process is too busy handling signals to take the agent. Try again.");
    }

    private void handOverFiles(PidHandle process, ProcessMemory memory, int threadCount, long trampolines) {
        ByteBuffer page = ProcessMemory.littleEndian(Kernel.PAGE_BYTES);
        page.putLong(Abi.BOOT_MESSAGE + 32, Abi.BOOT_PAGE + Abi.BOOT_CONTROL).putLong(Abi.BOOT_MESSAGE + 40, 24);
        int code = Kernel.PROT_READ | Kernel.PROT_EXEC;
        int data = Kernel.PROT_READ | Kernel.PROT_WRITE;
        int own = Kernel.MAP_PRIVATE | Kernel.MAP_FIXED | Kernel.MAP_NORESERVE;
        page.position(Abi.BOOT_MAPPINGS)
                .asLongBuffer()
                .put(new long[] {Abi.TEXT_START, Abi.TEXT_BYTES, code, own, 0, 0})
                .put(new long[] {Abi.DATA_START, Abi.DATA_BYTES, data, own, 0, Abi.TEXT_BYTES})
                .put(new long[] {
                    Abi.THREADS_START,
                    (long) threadCount * Abi.THREAD_BLOCK_BYTES,
                    data,
                    own,
                    0,
                    AgentImage.THREADS_OFFSET
                })
                .put(new long[] {Abi.ARENA_START, arena.size(), data, Kernel.MAP_SHARED | Kernel.MAP_FIXED, 1, 0})
                .put(new long[] {
                    trampolines,
                    Abi.TRAMPOLINE_AREA_BYTES,
                    code,
                    Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS | Kernel.MAP_FIXED_NOREPLACE
                });
        memory.write(
                Abi.BOOT_PAGE + Abi.BOOT_MESSAGE, page.array(), Abi.BOOT_MESSAGE, page.capacity() - Abi.BOOT_MESSAGE);
        try (Descriptor socket = Descriptor.require(
                process.borrow(memory.readInt(Abi.BOOT_PAGE + Abi.BOOT_SOCKETS)),
                "use pidfd_getfd (in a container, add CAP_SYS_PTRACE)")) {
            // A msghdr with no data, and after it one SCM_RIGHTS message with both descriptors.
            NativeBuffer message = NativeBuffer.arguments(96);
            message.bytes().putLong(32, message.address() + 64).putLong(40, 24);
            message.bytes().putLong(64, 24).putInt(72, 1).putInt(76, 1);
            message.bytes().putInt(80, image.number()).putInt(84, arena.file().number());
            Kernel.require(
                    Kernel.call(Call.SENDMSG, socket.number(), message.address(), MSG_DONTWAIT_AND_NOSIGNAL),
                    "pass the agent to the process");
        }
    }

    private static void requireMapped(ProcessMemory memory) {
        if (memory.readLong(Abi.ARENA_START) != Abi.ARENA_MAGIC || !new AgentMemory(memory).isPresent()) {
            throw new ForensicsException("the process could not map the agent. Check its limit on open files.");
        }
    }

    private static void sendToAgent(ProcessMemory memory, StoppedThread thread, int index) {
        long block = Abi.THREADS_START + (long) index * Abi.THREAD_BLOCK_BYTES;
        ByteBuffer header = ProcessMemory.littleEndian(Abi.THREAD_AT_INDEX + Integer.BYTES);
        thread.registers.write(header);
        header.putInt(Abi.THREAD_AT_OCCUPIED, 1)
                .putInt(Abi.THREAD_AT_INDEX, index)
                .putLong(Abi.THREAD_AT_RSEQ_ADDRESS, thread.rseq.address())
                .putInt(Abi.THREAD_AT_RSEQ_BYTES, thread.rseq.length())
                .putInt(Abi.THREAD_AT_RSEQ_SIGNATURE, thread.rseq.signature());
        memory.write(block, header.array());
        thread.tracee.setRegisters(thread.registers.copy().set(Registers.RIP, Abi.THREAD_ENTRY), block);
    }
}
