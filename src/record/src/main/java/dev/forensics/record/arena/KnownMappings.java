package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Kernel;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Optional;

/** One process's list of the mappings that its agent logs by itself (see known_files.c). It lies in private memory. */
public record KnownMappings(ProcessMemory memory) {
    private static final long START = Abi.DATA_START + Abi.AGENT_DATA_AT_KNOWN_MAPPINGS;
    private static final long ASKED = START + Abi.KNOWN_MAPPINGS_AT_ASKED;

    /** {@code key} tells the file's state and how it is mapped, as the agent sees them. */
    public record Entry(ByteBuffer key, ByteBuffer event) {
        private void write(ByteBuffer into, int at) {
            into.put(at, key, 0, key.limit())
                    .putInt(at + Abi.KNOWN_MAPPING_AT_EVENT_BYTES, event.limit())
                    .put(at + Abi.KNOWN_MAPPING_AT_EVENT, event, 0, event.limit());
        }
    }

    private static ByteBuffer keyOf(FileStatus file, MapsEntry mapping) {
        return ProcessMemory.littleEndian(Abi.MAPPING_KEY_SIZE)
                .putLong(Abi.MAPPING_KEY_AT_DEVICE, file.device())
                .putLong(Abi.MAPPING_KEY_AT_INODE, file.inode())
                .putLong(Abi.MAPPING_KEY_AT_SIZE, file.size())
                .putLong(Abi.MAPPING_KEY_AT_MODIFIED_NS, file.modifiedNs())
                .putLong(Abi.MAPPING_KEY_AT_CHANGED_NS, file.changedNs())
                .putLong(Abi.MAPPING_KEY_AT_BYTES, mapping.length())
                .putLong(Abi.MAPPING_KEY_AT_OFFSET, mapping.offset())
                .putInt(Abi.MAPPING_KEY_AT_TYPE, mapping.shared() ? Kernel.MAP_SHARED : Kernel.MAP_PRIVATE)
                .putInt(Abi.MAPPING_KEY_AT_PROTECTION, mapping.protection());
    }

    /**
     * For the mapping that the agent is asking about. Empty if the agent cannot use the event again, or sees the file
     * otherwise than the recorder: other processes may get the entry, so no part of it is the asker's word.
     */
    public Optional<Entry> offer(FileStatus file, MapsEntry mapping, byte[] eventAfterAddress) {
        ByteBuffer key = keyOf(file, mapping);
        if (mapping.protection() == 0
                || !key.equals(memory.readBuffer(ASKED, Abi.MAPPING_KEY_SIZE))
                || eventAfterAddress.length > Abi.MAX_KNOWN_MAPPING_BYTES) {
            return Optional.empty();
        }
        Entry entry = new Entry(key, ByteBuffer.wrap(eventAfterAddress));
        ByteBuffer bytes = ProcessMemory.littleEndian(Abi.KNOWN_MAPPING_SIZE);
        entry.write(bytes, 0);
        return memory.write(ASKED, bytes.array()) ? Optional.of(entry) : Optional.empty();
    }

    /** For a process at rest. The agent uses them until its group's next checkpoint, or the next generation. */
    public void replace(Collection<Entry> entries, GroupSlot group, int watchedGeneration) {
        ByteBuffer bytes =
                ProcessMemory.littleEndian(Abi.KNOWN_MAPPINGS_AT_LIST + entries.size() * Abi.KNOWN_MAPPING_SIZE);
        bytes.putLong(Abi.KNOWN_MAPPINGS_AT_GROUP_SERIAL, group.serial())
                .putInt(Abi.KNOWN_MAPPINGS_AT_GROUP_STARTS, group.starts())
                .putInt(Abi.KNOWN_MAPPINGS_AT_WATCHED_GENERATION, watchedGeneration)
                .putInt(Abi.KNOWN_MAPPINGS_AT_COUNT, entries.size());
        int at = Abi.KNOWN_MAPPINGS_AT_LIST;
        for (Entry entry : entries) {
            entry.write(bytes, at);
            at += Abi.KNOWN_MAPPING_SIZE;
        }
        memory.write(START, bytes.array());
    }
}
