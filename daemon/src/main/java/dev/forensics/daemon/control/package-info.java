/** HTTP on the Unix socket. The kernel says who is asking, and every route checks what that user may reach. */
package dev.forensics.daemon.control;
