package dev.forensics.trace.checkpoint;

import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.Decoder;
import dev.forensics.trace.Encoder;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * One process in a checkpoint.
 *
 * @param serial names the process for its whole life; pids are reused
 * @param space holds the content of the {@code storedPages}; every other page is its file's, or zero
 * @param events how many numbered events came before
 * @param auxiliaryVector key and value in turn, as the kernel passed them at exec
 * @param descriptors what the open descriptors are, for people; it may be incomplete
 */
public record ProcessImage(
        long serial,
        int pid,
        long space,
        long events,
        List<Mapping> mappings,
        RangeSet storedPages,
        List<ThreadImage> threads,
        String executable,
        List<Long> auxiliaryVector,
        List<Long> trampolineAreas,
        Map<Integer, String> descriptors) {

    public ProcessImage withLabels(List<ThreadImage> namedThreads, Map<Integer, String> named) {
        return new ProcessImage(
                serial,
                pid,
                space,
                events,
                mappings,
                storedPages,
                namedThreads,
                executable,
                auxiliaryVector,
                trampolineAreas,
                named);
    }

    void encode(Encoder out) {
        out.varint(serial).varint(pid).varint(space).varint(events);
        out.list(mappings, mapping -> mapping.encode(out)).pageRanges(storedPages);
        out.list(threads, thread -> thread.encode(out)).string(executable);
        out.list(auxiliaryVector, out::varint).list(trampolineAreas, out::varint);
        out.list(descriptors.entrySet(), entry -> out.varint(entry.getKey()).string(entry.getValue()));
    }

    static ProcessImage decode(Decoder in) {
        Map<Integer, String> descriptors = new TreeMap<>();
        ProcessImage image = new ProcessImage(
                in.varint(),
                (int) in.varint(),
                in.varint(),
                in.varint(),
                in.list(() -> Mapping.decode(in)),
                in.pageRanges(),
                in.list(() -> ThreadImage.decode(in)),
                in.string(),
                in.list(in::varint),
                in.list(in::varint),
                descriptors);
        in.list(() -> Map.entry((int) in.varint(), in.string()))
                .forEach(entry -> descriptors.put(entry.getKey(), entry.getValue()));
        for (int i = 1; i < image.mappings.size(); i++) {
            in.require(image.mappings.get(i - 1).end() <= image.mappings.get(i).start());
        }
        return image;
    }
}
