/**
 * The request behind a failure. The failing code's connection is chosen, its last input is put together from all its
 * reads, or from the replay if it was encrypted, and that is divided into the requests of a known protocol.
 */
package dev.forensics.report.request;
