/**
 * The {@code forensics} command, with one picocli class for each subcommand. A new one is listed in {@code CliMain}.
 */
package dev.forensics.cli;
