package dev.forensics.report.cause;

import dev.forensics.debug.travel.Position;
import dev.forensics.linux.ForensicsException;
import dev.forensics.report.scene.CrashScene;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Searches that only add to what the present moment shows, so that a divergence on their way must not cost the report. */
public final class Detours {
    private final CrashScene scene;
    private final Consumer<String> warnings;
    private boolean hasFailed;

    public Detours(CrashScene scene, Consumer<String> warnings) {
        this.scene = scene;
        this.warnings = warnings;
    }

    /** One that breaks off finds nothing, and leaves the scene where it began. */
    <T> Optional<T> search(String goal, Supplier<Optional<T>> search) {
        Position origin = scene.position();
        try {
            return search.get();
        } catch (ForensicsException problem) {
            hasFailed = true;
            warnings.accept("the search for " + goal + " broke off: " + problem.getMessage());
            scene.seek(origin);
            return Optional.empty();
        }
    }

    boolean hasFailed() {
        return hasFailed;
    }
}
