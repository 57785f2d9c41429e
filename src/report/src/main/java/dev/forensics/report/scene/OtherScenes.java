package dev.forensics.report.scene;

import dev.forensics.debug.travel.ForeignTurn;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The scenes of the processes into which a trail has led through shared memory. */
public final class OtherScenes implements AutoCloseable {
    /** Each scene keeps replays of the whole group. */
    private static final int MOST_SCENES = 8;

    /** A scene that stands just after it wrote a place. */
    public record Arrival(CrashScene scene, ValueLocation.InMemory place) {}

    private final CrashScene home;
    private final Map<Long, CrashScene> scenes = new HashMap<>();

    public OtherScenes(CrashScene home) {
        this.home = home;
        scenes.put(home.serial(), home);
    }

    /** From a scene that has stopped at another process's write. Empty if that process cannot be replayed there. */
    public Optional<Arrival> followWrite(CrashScene reader, ValueLocation.InMemory place) {
        ForeignTurn turn = reader.foreignTurn(place.address()).orElse(null);
        if (turn == null
                || (scenes.size() == MOST_SCENES
                        && !scenes.containsKey(turn.process().serial()))) {
            return Optional.empty();
        }
        CrashScene writer = scenes.computeIfAbsent(turn.process().serial(), serial -> home.ofOther(turn.process()));
        return writer.seekAfter(turn, place.size()).map(written -> new Arrival(writer, written));
    }

    @Override
    public void close() {
        scenes.values().stream()
                .filter(scene -> scene.serial() != home.serial())
                .forEach(CrashScene::close);
    }
}
