package dev.forensics.report.request;

import dev.forensics.debug.events.DecodedEvent;

/**
 * Bytes that the program received or sent on a connection, as text with one character for each.
 *
 * @param call the one that moved them, or for TLS the last that moved their cipher text
 * @param start as many of the {@code length} bytes as are known
 */
record Transfer(DecodedEvent call, boolean isSent, String start, long length) {}
