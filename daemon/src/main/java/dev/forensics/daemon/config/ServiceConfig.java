package dev.forensics.daemon.config;

import dev.forensics.daemon.memory.ContainerRoom;
import dev.forensics.daemon.memory.MemoryRoom;
import dev.forensics.daemon.memory.UnitRoom;
import dev.forensics.daemon.selector.ContainerSelector;
import dev.forensics.daemon.selector.ProcessSelector;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One entry under {@code services}.
 *
 * @param selector null if the service comes only by {@code run} or {@code attach}
 * @param user the uid that its main process must have, if any
 */
public record ServiceConfig(
        @Nullable ProcessSelector selector, @Nullable Integer user, Settings settings) {
    public boolean isContainerEnding() {
        return selector instanceof ContainerSelector container && container.isEnding();
    }

    public Optional<MemoryRoom> memoryRoom() {
        long arenaBytes = settings.recorder().arenaBytes();
        if (selector instanceof ContainerSelector container) {
            return container.latest().memoryLimit() > 0
                    ? Optional.of(new ContainerRoom(container.latest(), arenaBytes, settings.raisesMemoryLimit()))
                    : Optional.empty();
        }
        return settings.raisesMemoryLimit() ? Optional.of(new UnitRoom(arenaBytes)) : Optional.empty();
    }

    public @Nullable ContainerIdentity container() {
        return selector == null ? null : selector.container().orElse(null);
    }
}
