package dev.forensics.replay.process;

import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.x86.cpu.Registers;

/** Stands in for {@link SandboxedTracee#run}, and may cause stops of its own if it keeps them from the engine. */
public interface RunHook {
    Arrival run(Registers from, boolean isOneStep);
}
