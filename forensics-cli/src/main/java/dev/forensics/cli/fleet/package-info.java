/** Incidents that are encrypted or in a store: fetching one, listing a fleet's, and writing their reports. */
package dev.forensics.cli.fleet;
