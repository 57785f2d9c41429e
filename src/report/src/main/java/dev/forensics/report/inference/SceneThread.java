package dev.forensics.report.inference;

import dev.forensics.report.scene.CrashScene;
import dev.forensics.x86.dataflow.CallerFrame;
import dev.forensics.x86.dataflow.StillThread;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.List;
import java.util.Optional;

/** A thread at the scene's present moment. */
public record SceneThread(CrashScene scene, int tid) implements StillThread {
    @Override
    public byte[] read(long address, int length) {
        return scene.read(new ValueLocation.InMemory(address, length));
    }

    @Override
    public boolean isMapped(long address) {
        return scene.memory().isMapped(address);
    }

    @Override
    public Optional<ValueLocation.InMemory> functionAround(long pc) {
        return scene.functionAround(pc);
    }

    @Override
    public List<CallerFrame> callers() {
        return scene.callers(tid);
    }
}
