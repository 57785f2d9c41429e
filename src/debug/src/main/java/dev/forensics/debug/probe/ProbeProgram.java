package dev.forensics.debug.probe;

import dev.forensics.agent.Abi;
import dev.forensics.debug.travel.ProgramState;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.code.Script;
import dev.forensics.x86.code.ScriptMemory;
import dev.forensics.x86.code.Term;
import java.nio.ByteBuffer;
import java.util.Map;

/** What a {@link ScriptWatch} puts into processes, and who reads its log. One serves all processes of a replay. */
public interface ProbeProgram {
    /** Only the recording agent uses these addresses. */
    ScriptMemory MEMORY = new ScriptMemory(Abi.BUFFER_START);

    /** Every record begins with this. */
    Term MARK = Term.of(ReplayClock.MARK).word(0);

    /** For {@link #MEMORY}. It may grow at each call of {@link #sites}. */
    Script script();

    /** The entry of the script for each instruction. It is asked again whenever the mapped code has changed. */
    Map<Long, Long> sites(ProgramState state);

    /** The script waits meanwhile. Its tables start as zeros in each process. */
    void answer(long question, ProgramState state, ProcessMemory tables);

    /** Takes the rest of one record from the log, which is little-endian. */
    void read(ByteBuffer log, int pid, ReplayClock clock);
}
