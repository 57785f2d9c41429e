package dev.forensics.trace.frame;

import dev.forensics.trace.disk.DamageException;
import org.jspecify.annotations.Nullable;

/** The first byte of a frame. */
public enum FrameType {
    EVENTS(1, ChunkKind.EVENTS),
    CHECKPOINT(2, ChunkKind.CHECKPOINT),
    PAGES(3, ChunkKind.PAGES),
    RETAIN(4, ChunkKind.RETAIN),
    NOTE(5, ChunkKind.NOTE),
    OBSERVED(6, ChunkKind.OBSERVED),
    MANIFEST(16, null),
    FILE_TABLE(17, null),
    FILE_BLOCK(18, null),
    END(19, null),
    /** Only in a ring: a segment needs a file. */
    FILE_USE(32, null);

    private static final FrameType[] ALL = values();

    final int code;
    public final @Nullable ChunkKind kind;

    FrameType(int code, @Nullable ChunkKind kind) {
        this.code = code;
        this.kind = kind;
    }

    public static FrameType of(ChunkKind kind) {
        return switch (kind) {
            case EVENTS -> EVENTS;
            case CHECKPOINT -> CHECKPOINT;
            case PAGES -> PAGES;
            case RETAIN -> RETAIN;
            case NOTE -> NOTE;
            case OBSERVED -> OBSERVED;
        };
    }

    static FrameType ofCode(int code) throws DamageException {
        for (FrameType type : ALL) {
            if (type.code == code) {
                return type;
            }
        }
        throw new DamageException("a frame has the unknown type " + code);
    }
}
