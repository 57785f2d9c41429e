package dev.forensics.linux.proc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProcessMemoryTest {
    @Test
    void aPartOfTheMapsIsAsInTheWhole() throws IOException {
        Process child = new ProcessBuilder("sh", "-c", "echo; read line").start();
        try (ProcessMemory memory = ProcessMemory.open((int) child.pid())) {
            assertThat(child.getInputStream().read()).isEqualTo('\n');
            List<MapsEntry> all = memory.maps();
            assertThat(memory.mapsOverlapping(0, 1L << 47)).isEqualTo(all);
            assertThat(memory.mapsOverlapping(all.get(1).start() + 1, all.get(3).start()))
                    .isEqualTo(all.subList(1, 3));
            assertThat(memory.mapsOverlapping(0, 4096)).isEmpty();
        } finally {
            child.destroyForcibly().onExit().join();
        }
    }
}
