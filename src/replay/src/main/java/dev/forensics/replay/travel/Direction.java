package dev.forensics.replay.travel;

public enum Direction {
    FORWARD,
    BACKWARD
}
