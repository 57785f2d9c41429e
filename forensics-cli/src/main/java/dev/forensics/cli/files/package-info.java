/** The files that commands write: private, complete or absent, and removed if they are temporary. */
package dev.forensics.cli.files;
