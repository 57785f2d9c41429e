/** The checks of {@code forensics doctor}, which try each feature for real. */
package dev.forensics.cli.doctor;
