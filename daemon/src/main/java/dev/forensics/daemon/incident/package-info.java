/**
 * The stored incidents: rate limits, retention, uploads and the {@code on-incident} command. {@code IncidentStore} is
 * the way in.
 */
package dev.forensics.daemon.incident;
