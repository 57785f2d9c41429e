/** The pages of one address space at one point of a recording, and the table that finds them. */
package dev.forensics.trace.page;
