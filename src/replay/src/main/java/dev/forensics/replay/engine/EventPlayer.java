package dev.forensics.replay.engine;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.replay.process.AddressSpace;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.cpu.Registers;
import java.util.List;

/** Plays the rare events, from outside the process. */
record EventPlayer(GroupReplay group) {
    private static final int PROTECTION_MASK = 7;
    private static final long PROT_GROWSDOWN = 0x01000000;

    void play(Event event) {
        if (event instanceof Event.Memory memory) {
            write(memory);
        } else if (event instanceof Event.NewRegisters change) {
            group.currentProcess().putThread(change.thread());
        } else if (event instanceof Event.ThreadStart start) {
            group.currentProcess().putThread(start.thread());
        } else if (event instanceof Event.ThreadEnd end) {
            group.currentProcess().removeThread(end.tid());
        } else if (event instanceof Event.Signal signal) {
            reachSignal(group.currentProcess(), group.currentThread(), signal);
        } else if (event instanceof Event.Instruction instruction) {
            emulate(group.currentProcess(), group.currentThread(), instruction);
        } else if (event instanceof Event.Preempt preempt) {
            reachPreemption(preempt);
        } else if (event instanceof Event.Touch touch) {
            reachTouch(group.currentProcess(), group.currentThread(), touch);
        } else if (event instanceof Event.Step step) {
            step(group.currentProcess(), group.currentThread(), step.pc());
        } else if (event instanceof Event.AddressSpace change) {
            changeSpace(group.currentProcess().space(), change);
        } else if (event instanceof Event.Mapped mapped) {
            map(mapped);
        } else if (event instanceof Event.Fork fork) {
            fork(fork);
        } else if (event instanceof Event.ProcessEnd end) {
            if (end.kind() != Event.EndKind.EXEC) {
                group.observer.finished(end.process());
            }
            group.remove(end.process());
        }
    }

    private void write(Event.Memory memory) {
        ReplayProcess process = memory.process() == 0
                ? group.currentProcess()
                : group.process(memory.process()).orElse(null);
        // The recorder may write to a process that a checkpoint is about to bring in.
        if (process != null) {
            process.space().growStackTo(memory.address(), memory.address());
            process.space().write(memory.address(), memory.bytes().array());
        }
    }

    private static void requireRunnable(ReplayThread thread) {
        if (thread.isAtCall()) {
            throw new Diverged(thread.registers().pc(), "the program is in a call that the recording does not have");
        }
    }

    private void reachSignal(ReplayProcess process, ReplayThread thread, Event.Signal signal) {
        RegisterCheck check = RegisterCheck.of(group.recording);
        String name = Signals.name(signal.number());
        requireRunnable(thread);
        if (signal.origin() == Event.SignalOrigin.EMULATED_FAULT
                || (signal.origin() == Event.SignalOrigin.FAULT && signal.number() == Signals.SIGBUS)) {
            // These depend on the kernel's state, so they do not happen again. Had the registers been the same at an
            // earlier visit, the fault would have come then.
            group.countedVisits = new MomentFinder(
                            process, thread, new Fingerprint(signal.registers(), null, List.of(), List.of(), check), 0)
                    .find(group.countsVisits());
        } else if (signal.origin() == Event.SignalOrigin.FAULT) {
            Arrival arrival = process.run(
                    thread, thread.registers(), false, fault -> check.matches(fault.registers(), signal.registers()));
            thread.moveTo(arrival.registers(), false);
            if (!(arrival.stop() instanceof Stop.Signalled fault) || fault.signal() != signal.number()) {
                throw new Diverged(
                        arrival.registers().pc(),
                        name + " was due, but the program " + arrival.stop().describe());
            }
        }
        check.require(thread.registers(), signal.registers(), "at " + name);
        group.countEvents(process, 1);
    }

    private void reachPreemption(Event.Preempt preempt) {
        requireRunnable(group.currentThread());
        long ordinal = group.reader().ordinal();
        Fingerprint fingerprint = new Fingerprint(
                preempt.registers(),
                preempt.vectors(),
                preempt.words(),
                preempt.pageHashes(),
                RegisterCheck.of(group.recording));
        group.countedVisits = new MomentFinder(
                        group.currentProcess(),
                        group.currentThread(),
                        fingerprint,
                        group.retries.matchesToSkip(ordinal))
                .find(group.countsVisits());
        if (!preempt.complete()) {
            group.retries.noteUncertainMatch(ordinal);
        }
    }

    private void reachTouch(ReplayProcess process, ReplayThread thread, Event.Touch touch) {
        requireRunnable(thread);
        try (ClosedPage page = new ClosedPage(process, touch)) {
            Arrival arrival = process.run(thread, thread.registers());
            thread.moveTo(arrival.registers(), false);
            if (!page.hasStopped(arrival)) {
                throw new Diverged(
                        touch.address(),
                        "a touch of shared memory was due, but the program "
                                + arrival.stop().describe());
            }
        }
        Registers expected = ClosedPage.isByRepeatedInstruction(process, touch)
                ? touch.registers().withProgressOf(thread.registers())
                : touch.registers();
        RegisterCheck.of(group.recording).require(thread.registers(), expected, "at a touch of shared memory");
    }

    /** A debugger may have taken the step already. */
    private static void step(ReplayProcess process, ReplayThread thread, long pc) {
        requireRunnable(thread);
        if (thread.registers().pc() == pc) {
            return;
        }
        Arrival arrival = process.run(thread, thread.registers(), true, fault -> false);
        arrival.registers().clearStepping();
        thread.moveTo(arrival.registers(), false);
        if (arrival.registers().pc() != pc) {
            throw new Diverged(
                    arrival.registers().pc(),
                    String.format(
                            "a step to 0x%x was due, but the program %s",
                            pc, arrival.stop().describe()));
        }
    }

    private void emulate(ReplayProcess process, ReplayThread thread, Event.Instruction instruction) {
        requireRunnable(thread);
        long pc = instruction.pc();
        if (!UntrappedInstruction.isOne(process, instruction)) {
            Arrival arrival = process.run(thread, thread.registers());
            thread.moveTo(arrival.registers(), false);
            if (!(arrival.stop() instanceof Stop.Signalled)
                    || arrival.registers().pc() != pc) {
                throw new Diverged(
                        arrival.registers().pc(),
                        String.format(
                                "the instruction at 0x%x was due, but the program %s",
                                pc, arrival.stop().describe()));
            }
        } else {
            group.countedVisits = new UntrappedInstruction(process, instruction).reach(thread, group.countsVisits());
        }
        Registers registers = thread.registers();
        registers.change(instruction.changed(), instruction.values(), instruction.flippedFlags());
        registers.setPc(pc + instruction.length());
        group.countEvents(process, 1);
    }

    private static void changeSpace(AddressSpace space, Event.AddressSpace change) {
        long start = change.address();
        long end = start + change.length();
        switch (change.change()) {
            case MAP -> space.map(Mapping.anonymous(start, end, (int) change.first() & PROTECTION_MASK));
            case UNMAP -> space.unmap(start, end);
            case PROTECT -> protect(space, start, end, change);
            case MOVE -> space.move(start, change.length(), change.first(), change.second(), change.third() != 0);
            case DISCARD -> space.discard(start, end, false);
            case ZERO -> space.discard(start, end, true);
            case DETACH -> space.detach(start);
        }
    }

    /** A failed call has still changed what lay before the hole that it met. */
    private static void protect(AddressSpace space, long start, long end, Event.AddressSpace change) {
        boolean hasHole = space.reach(start, end) != end;
        if (change.second() == 0) {
            space.growStackTo(start, 0);
        }
        if (change.second() == 0 || hasHole) {
            long first = (change.first() & PROT_GROWSDOWN) == 0
                    ? start
                    : space.at(start).map(Mapping::start).orElse(start);
            space.protect(first, end, (int) change.first() & PROTECTION_MASK);
        }
    }

    private void map(Event.Mapped mapped) {
        Mapping mapping = mapped.mapping();
        group.currentProcess().space().map(mapping);
        if (mapped.clears()) {
            group.objects.clear(mapping.backing(), mapping.offset(), mapping.length());
        }
    }

    private void fork(Event.Fork fork) {
        if (fork.stream() == group.stream()) {
            addChild(group, fork);
        } else if (group.observer.followsFork(fork.pid())) {
            try (GroupReplay own = new GroupReplay(group.recording, group.sandbox, fork.stream(), group.observer)) {
                addChild(own, fork);
                group.observer.forked(own);
            }
        }
    }

    private void addChild(GroupReplay into, Event.Fork fork) {
        ThreadImage parent = group.currentProcess().imageOf(group.currentThread());
        ReplayProcess child = group.currentProcess().fork(fork.child(), fork.pid(), into.objects);
        into.add(child);
        Registers registers = parent.registers()
                .setCallResult(0)
                .setStackPointer(fork.stack())
                .setThreadPointer(fork.threadPointer());
        child.putThread(new ThreadImage(fork.pid(), parent.name(), false, registers, parent.vectors()));
        if (child.space().at(fork.tidAddress()).filter(Mapping::isWritable).isPresent()) {
            child.space()
                    .write(
                            fork.tidAddress(),
                            ProcessMemory.littleEndian(Integer.BYTES)
                                    .putInt(fork.pid())
                                    .array());
        }
    }
}
