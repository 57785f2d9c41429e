/**
 * The containers of a recording: the {@link dev.forensics.trace.store.Ring} that is written while a service runs, and
 * the {@link dev.forensics.trace.store.IncidentFile} that is sealed from it. Both hold the same compressed frames, and
 * neither looks inside events or checkpoints. docs/formats.md has the layouts.
 */
package dev.forensics.trace.store;
