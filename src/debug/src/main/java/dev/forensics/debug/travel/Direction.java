package dev.forensics.debug.travel;

public enum Direction {
    FORWARD,
    BACKWARD
}
