package dev.forensics.record.arena;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

/** This JVM stands in for the process that asks. */
class KnownMappingsTest {
    private static final long ASKED = Abi.DATA_START + Abi.AGENT_DATA_AT_KNOWN_MAPPINGS + Abi.KNOWN_MAPPINGS_AT_ASKED;
    private static final FileStatus FILE = new FileStatus(1, 2, 0, 0, 0, 3, 0, 4, 5);
    private static final MapsEntry MAPPING = new MapsEntry(0x10000, 0x12000, Kernel.PROT_READ, false, 0x7000, 1, 2, "");

    @Test
    void aKeyThatDiffersInAnyByteIsNotOffered() {
        ByteBuffer honest = ProcessMemory.littleEndian(Abi.MAPPING_KEY_SIZE);
        for (long word : new long[] {1, 2, 3, 4, 5, MAPPING.length(), MAPPING.offset()}) {
            honest.putLong(word);
        }
        honest.putInt(Kernel.MAP_PRIVATE).putInt(Kernel.PROT_READ);
        int flags = Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS;
        assertThat(Kernel.call(
                        Call.MMAP, Abi.DATA_START, Abi.DATA_BYTES, Kernel.PROT_READ | Kernel.PROT_WRITE, flags, -1))
                .isEqualTo(Abi.DATA_START);
        try (ProcessMemory memory =
                ProcessMemory.open((int) ProcessHandle.current().pid())) {
            KnownMappings known = new KnownMappings(memory);
            memory.write(ASKED, honest.array());
            assertThat(known.offer(FILE, MAPPING, new byte[1])).isPresent();

            for (int at = 0; at < honest.capacity(); at++) {
                byte[] forged = honest.array().clone();
                forged[at] ^= 1;
                memory.write(ASKED, forged);
                assertThat(known.offer(FILE, MAPPING, new byte[1]))
                        .as("byte %d", at)
                        .isEmpty();
            }
        } finally {
            Kernel.call(Call.MUNMAP, Abi.DATA_START, Abi.DATA_BYTES);
        }
    }
}
