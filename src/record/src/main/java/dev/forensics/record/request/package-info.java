/**
 * The answers to an agent's requests. A new request gets a name in the agent's mailbox.h and exported.inc, and a case in
 * {@link dev.forensics.record.request.Requests}.
 */
package dev.forensics.record.request;
