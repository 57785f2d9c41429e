package dev.forensics.debug.gdb.protocol;

import dev.forensics.debug.gdb.inferior.ProgramFiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The {@code vFile} packets. They read the incident's files and the process's maps, and nothing of this machine. */
final class HostIoPackets {
    private static final String NO_SUCH_FILE = "F-1,2";
    private static final String BAD_DESCRIPTOR = "F-1,9";
    private static final String TOO_MANY_OPEN = "F-1,18";
    private static final String READ_ONLY = "F-1,1e";
    private static final String FAILED = "F-1,270f";
    private static final int MOST_OPEN = 1 << 14;
    private static final int STATUS_BYTES = 64;
    private static final int READABLE_FILE = 0100444;

    private final ProgramFiles files;
    private final Map<Long, Content> open = new HashMap<>();
    private long lastDescriptor;

    private interface Content {
        long size() throws IOException;

        byte[] read(long offset, int length) throws IOException;
    }

    private record Copy(Path path) implements Content {
        @Override
        public long size() throws IOException {
            return Files.size(path);
        }

        @Override
        public byte[] read(long offset, int length) throws IOException {
            try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
                byte[] bytes = new byte[length];
                file.seek(offset);
                return Arrays.copyOf(bytes, Math.max(0, file.read(bytes)));
            }
        }
    }

    /** Made anew for each reading from the start, as the kernel's is. */
    private final class Maps implements Content {
        private byte[] text = new byte[0];

        @Override
        public long size() {
            return 0;
        }

        @Override
        public byte[] read(long offset, int length) {
            text = offset == 0 ? files.mapsText().getBytes(StandardCharsets.UTF_8) : text;
            return Replies.part(text, (int) Math.min(offset, text.length), length);
        }
    }

    private final Maps maps = new Maps();

    HostIoPackets(ProgramFiles files) {
        this.files = files;
    }

    String answer(PacketArguments arguments) {
        String operation = arguments.after(":").until(':');
        return switch (operation) {
            case "setfs" -> "F0";
            case "open" -> open(arguments.text(), arguments.after(",").number());
            case "close" -> arguments.skip("-") || open.remove(arguments.number()) == null ? BAD_DESCRIPTOR : "F0";
            case "pread", "fstat" -> read(operation, arguments);
            case "pwrite", "unlink" -> READ_ONLY;
            default -> Replies.UNSUPPORTED;
        };
    }

    private String open(String name, long flags) {
        Optional<Content> content = name.matches("/proc/\\d+(/task/\\d+)?/maps")
                ? Optional.of(maps)
                : files.find(name).map(Copy::new);
        if (flags != 0) {
            return READ_ONLY;
        } else if (content.isEmpty()) {
            return NO_SUCH_FILE;
        } else if (open.size() == MOST_OPEN) {
            return TOO_MANY_OPEN;
        }
        open.put(++lastDescriptor, content.get());
        return "F" + Long.toHexString(lastDescriptor);
    }

    private String read(String operation, PacketArguments arguments) {
        Content content = arguments.skip("-") ? null : open.get(arguments.number());
        if (content == null) {
            return BAD_DESCRIPTOR;
        }
        try {
            if (operation.equals("fstat")) {
                return attach(ByteBuffer.allocate(STATUS_BYTES)
                        .putInt(8, READABLE_FILE)
                        .putInt(12, 1)
                        .putLong(28, content.size())
                        .array());
            }
            int length = arguments.after(",").atMost(Replies.LONGEST_DATA);
            long offset = arguments.after(",").number();
            PacketArguments.require(offset >= 0);
            return attach(content.read(offset, length));
        } catch (IOException e) {
            return FAILED;
        }
    }

    private static String attach(byte[] bytes) {
        return "F" + Integer.toHexString(bytes.length) + ";" + Replies.binary(bytes);
    }
}
