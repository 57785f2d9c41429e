/**
 * An incident's events as people read them. The recording holds neither a call's arguments nor what it sent, so they
 * are read from a replay just after the call.
 */
package dev.forensics.debug.events;
