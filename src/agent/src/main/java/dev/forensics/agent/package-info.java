/** What the build of the C makes for Java: the binaries, and their layouts as {@code Abi}. */
package dev.forensics.agent;
