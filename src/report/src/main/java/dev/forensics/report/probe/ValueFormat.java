package dev.forensics.report.probe;

import java.nio.ByteBuffer;

/** Takes from a script's log what the script has put there for one value, and writes it as its language would. */
interface ValueFormat {
    String UNREADABLE = "<unreadable>";

    void write(ByteBuffer log, StringBuilder text);

    static ValueFormat fixed(String always) {
        return (log, text) -> text.append(always);
    }

    /** For what an attempt has put. */
    default ValueFormat attempted() {
        return (log, text) -> {
            if (log.getLong() == 0) {
                text.append(UNREADABLE);
            } else {
                write(log, text);
            }
        };
    }
}
