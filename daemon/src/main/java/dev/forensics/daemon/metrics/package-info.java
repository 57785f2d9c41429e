/** What {@code /metrics} shows. The names are released. */
package dev.forensics.daemon.metrics;
