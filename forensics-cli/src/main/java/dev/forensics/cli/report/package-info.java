/** A report's findings as text and as a web page. */
package dev.forensics.cli.report;
