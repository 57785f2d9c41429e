/** What the daemon answers on its control socket and the commands print. The names of the fields are released. */
package dev.forensics.trace.status;
