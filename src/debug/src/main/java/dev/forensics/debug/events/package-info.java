/** Ways to look at an incident: its events, decoded, and a core file of any moment. */
package dev.forensics.debug.events;
