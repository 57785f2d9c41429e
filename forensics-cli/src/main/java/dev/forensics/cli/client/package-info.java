/** The client of the daemon's control socket. */
package dev.forensics.cli.client;
