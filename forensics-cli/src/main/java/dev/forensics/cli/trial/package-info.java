/** The trial of {@code forensics attach}: what recording would cost a running process. */
package dev.forensics.cli.trial;
