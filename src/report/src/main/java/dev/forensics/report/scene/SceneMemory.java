package dev.forensics.report.scene;

import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.trace.checkpoint.Mapping;
import java.util.Arrays;
import java.util.stream.IntStream;

/** What lies at an address, at the scene's present moment. */
public record SceneMemory(Timeline timeline) {
    private static final int LONGEST_TEXT = 300;

    /** Up to its terminating zero, or its start if it is long. */
    private byte[] readText(long address) {
        byte[] bytes = timeline.read(address, LONGEST_TEXT);
        return Arrays.copyOf(bytes, (int)
                IntStream.range(0, bytes.length).takeWhile(at -> bytes[at] != 0).count());
    }

    public String readQuoted(long address) {
        byte[] text = readText(address);
        return Quoting.quote(text, text.length == LONGEST_TEXT);
    }

    public boolean isMapped(long address) {
        return timeline.mappingAt(address)
                .filter(mapping -> mapping.protection() != 0)
                .isPresent();
    }

    /** Whether the address lies in the read-only part of the program or of a library. */
    public boolean isConstant(long address) {
        return timeline.mappingAt(address)
                .filter(mapping -> mapping.kind() == Mapping.Kind.FILE && !mapping.isWritable())
                .filter(data -> timeline.mappings().stream()
                        .anyMatch(code -> code.kind() == Mapping.Kind.FILE
                                && code.backing() == data.backing()
                                && code.isExecutable()))
                .isPresent();
    }

    public boolean isExecutable(long address) {
        return timeline.mappingAt(address).filter(Mapping::isExecutable).isPresent();
    }
}
