package dev.forensics.replay.travel;

import java.util.List;

/** Just before a record of a stretch. One past the last record stands for the passage to the next stretch. */
record Place(int stretch, int record) implements Comparable<Place> {
    static final Place FIRST = new Place(0, 0);

    Place plus(int records) {
        return new Place(stretch, record + records);
    }

    boolean isBefore(Place other) {
        return compareTo(other) < 0;
    }

    @Override
    public int compareTo(Place other) {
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
