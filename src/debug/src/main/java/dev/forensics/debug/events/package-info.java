/**
 * An incident's events as people read them. An exact stretch holds neither a call's arguments nor what it sent, so they
 * are read from a replay just after the call. An observed call has its own excerpts of that memory, and one decoder
 * serves both kinds.
 */
package dev.forensics.debug.events;
