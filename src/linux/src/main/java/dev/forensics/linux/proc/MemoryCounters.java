package dev.forensics.linux.proc;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The machine's /proc/vmstat at one moment. */
public record MemoryCounters(String text) {
    public static MemoryCounters read() {
        try {
            return new MemoryCounters(Files.readString(Path.of("/proc/vmstat")));
        } catch (IOException hidden) {
            return new MemoryCounters("");
        }
    }

    /** Negative if it cannot be told. */
    public long valueOf(String name) {
        List<String> words = ProcFiles.wordsAfter(name + " ", text);
        try {
            return words.isEmpty() ? -1 : Long.parseLong(words.get(0));
        } catch (NumberFormatException unreadable) {
            return -1;
        }
    }
}
