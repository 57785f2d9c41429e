/** {@code replay} with a debugger in charge: its options, and the gdb that it starts. */
package dev.forensics.cli.debug;
