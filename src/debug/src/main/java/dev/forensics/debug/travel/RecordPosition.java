package dev.forensics.debug.travel;

import java.util.List;

/** Just before a record of a stretch. One past the last record stands for the passage to the next stretch. */
record RecordPosition(int stretch, int record) implements Comparable<RecordPosition> {
    static final RecordPosition FIRST = new RecordPosition(0, 0);

    RecordPosition plus(int records) {
        return new RecordPosition(stretch, record + records);
    }

    boolean isBefore(RecordPosition other) {
        return compareTo(other) < 0;
    }

    @Override
    public int compareTo(RecordPosition other) {
        return stretch != other.stretch
                ? Integer.compare(stretch, other.stretch)
                : Integer.compare(record, other.record);
    }

    Position start() {
        return new Position(this, List.of());
    }

    Position end() {
        return new Position(this, List.of(new Move.End()));
    }
}
