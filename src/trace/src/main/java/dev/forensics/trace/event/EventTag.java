package dev.forensics.trace.event;

/** The first byte of each event. docs/events.md describes what follows. */
public final class EventTag {
    public static final int CALL = 1;
    public static final int TIME = 2;
    public static final int REACH = 3;
    public static final int SWITCH = 4;
    /** The first of {@link #CLOCK_SLOTS} tags. */
    public static final int CLOCK = 16;

    public static final int CLOCK_SLOTS = 16;
    public static final int TIME_OF_DAY_SLOT = 15;
    /** From here on a length follows the tag, and {@link Event} decodes the rest. */
    public static final int MEMORY = 32;

    public static final int REGISTERS = 33;
    public static final int SIGNAL = 34;
    public static final int INSTRUCTION = 35;
    public static final int THREAD_START = 36;
    public static final int THREAD_END = 37;
    public static final int FORK = 38;
    public static final int PROCESS_END = 39;
    public static final int ADDRESS_SPACE = 40;
    public static final int TOUCH = 41;
    public static final int STEP = 42;
    public static final int MAP = 48;
    /** The recorder writes the rest itself. */
    public static final int PATCH = 49;

    public static final int PREEMPT = 50;

    private EventTag() {}
}
