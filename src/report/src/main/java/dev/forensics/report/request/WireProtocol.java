package dev.forensics.report.request;

import java.util.Optional;

/** Reads a client's requests from a connection's input, which has one character for each byte. One is used for one pass. */
interface WireProtocol {
    /** As {@link Request#protocol} has it. */
    String name();

    /** Empty unless one begins there. */
    Optional<RequestText> requestAt(String input, int start);

    /** How many answers begin in what one call has sent, as far as that can be told. */
    default int answersIn(String sent) {
        return 0;
    }
}
